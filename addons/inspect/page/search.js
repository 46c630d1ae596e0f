// The entities that match a search. The host looks through a bounded number in each call.
/* global call, countOf, Refusal */
/* exported MATCHES_AT_ONCE, Search */

const MATCHES_AT_ONCE = 200;

class Search {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Cursor | null} Where to go on from, or null at the end. */
    this.next = 0;
    this.progress = 0;
    this.error = "";
  }

  length() {
    return this.rows.length;
  }

  /**
   * @param {number} offset
   * @returns {Line}
   */
  line(offset) {
    return { row: this.rows[offset], depth: 0, offset, siblings: this.rows.length };
  }

  /**
   * Searches on until there are `wanted` rows, or no more.
   * @param {number} wanted
   * @param {() => boolean} goOn Called after each piece.
   */
  async extend(wanted, goOn) {
    try {
      while (this.next !== null && this.rows.length < wanted) {
        const found = await call("search",
          { text: this.text, from: this.next, limit: MATCHES_AT_ONCE });
        this.rows.push(...found.rows);
        this.next = found.next;
        this.progress = found.scanned / found.total;
        if (!goOn()) return;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.error = error.message;
      this.next = null;
    }
  }

  describe() {
    if (this.error) return this.error;
    const matches = countOf(this.rows.length, "match", "matches");
    if (this.next !== null) return `${matches} in the first ${Math.floor(100 * this.progress)}%`;
    return this.rows.length ? matches : "Nothing matches.";
  }
}
