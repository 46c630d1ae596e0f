// The hierarchy as numbered lines. It holds the open branches, and only the rows near the screen.
/* global call, Refusal */
/* exported Tree */

/**
 * @typedef {object} Branch The children of one entity, or the roots.
 * @property {string | null} parent
 * @property {number} total
 * @property {Map<number, Row>} rows By offset.
 * @property {{offset: number, branch: Branch}[]} open In order of offset.
 *
 * @typedef {object} Line
 * @property {Row | undefined} row Missing until it has been fetched.
 * @property {number} depth
 * @property {number} offset Among its siblings.
 * @property {number} siblings
 * @property {boolean} [open] Missing if it cannot be opened.
 *
 * @typedef {Line & {branch: Branch}} TreeLine
 */

/**
 * @param {string | null} parent
 * @param {number} total
 * @returns {Branch}
 */
const makeBranch = (parent, total) => ({ parent, total, rows: new Map(), open: [] });

/**
 * @param {Branch} branch
 * @returns {number}
 */
const linesIn = branch => branch.open.reduce((sum, o) => sum + linesIn(o.branch), branch.total);

class Tree {
  constructor() {
    this.roots = makeBranch(null, 0);
    /** @type {Map<string, Branch>} What the user has opened, by the parent's id. */
    this.opened = new Map();
  }

  length() {
    return linesIn(this.roots);
  }

  /**
   * @param {number} number
   * @returns {TreeLine}
   */
  line(number, branch = this.roots, depth = 0) {
    let offset = number;
    for (const open of branch.open) {
      if (offset <= open.offset) break;
      const [within, inner] = [offset - open.offset - 1, linesIn(open.branch)];
      if (within < inner) return this.line(within, open.branch, depth + 1);
      offset -= inner;
    }
    const row = branch.rows.get(offset);
    const open = row?.children ? this.opened.has(row.id) : undefined;
    return { row, depth, offset, siblings: branch.total, open, branch };
  }

  /** @param {number} number The line whose parent is wanted. A root gives its own. */
  parentLine(number) {
    const { branch, offset, depth } = this.line(number);
    const before = branch.open.filter(open => open.offset < offset);
    return depth ? before.reduce((n, o) => n - linesIn(o.branch), number - offset - 1) : number;
  }

  /** @param {number} number */
  toggle(number) {
    const { row, branch, offset } = this.line(number);
    if (!row?.children) return;
    if (!this.opened.delete(row.id)) this.opened.set(row.id, makeBranch(row.id, row.children));
    this.place(branch, offset, [row]);
  }

  /**
   * Opens the branches down to an entity.
   * @param {Row[]} path From a root to the entity.
   * @returns {Promise<number | null>} Its line, or null if it is no longer there.
   */
  async uncover(path) {
    const answers = await Promise.all(path.map((row, depth) => call("children",
      { parent: path[depth - 1]?.id ?? null, offset: 0, limit: 0, find: row.id })));
    let branch = this.roots, line = -1;
    for (const [depth, row] of path.entries()) {
      const { total, found } = answers[depth];
      if (typeof found !== "number") return null;
      const inner = this.opened.get(row.id) ?? makeBranch(row.id, row.children);
      if (depth < path.length - 1) this.opened.set(row.id, inner);
      branch.total = total;
      this.place(branch, found, [row]);
      line = branch.open.filter(open => open.offset < found)
        .reduce((sum, open) => sum + linesIn(open.branch), line + 1 + found);
      branch = inner;
    }
    return line;
  }

  /**
   * Takes in rows. Spawns and despawns move an open entity, so its branch goes where it is now.
   * @param {Branch} branch
   * @param {number} first
   * @param {Row[]} rows
   */
  place(branch, first, rows) {
    const ids = new Set(rows.map(row => row.id));
    branch.open = branch.open.filter(({ offset, branch: inner }) => offset < branch.total &&
      (offset < first || offset >= first + rows.length) && !ids.has(inner.parent ?? ""));
    rows.forEach((row, i) => {
      branch.rows.set(first + i, row);
      const inner = this.opened.get(row.id);
      if (!inner || !row.children) return;
      inner.total = row.moreChildren ? Math.max(inner.total, row.children) : row.children;
      inner.open = inner.open.filter(open => open.offset < inner.total);
      branch.open.push({ offset: first + i, branch: inner });
    });
    branch.open.sort((a, b) => a.offset - b.offset);
  }

  /**
   * Fetches the rows of these lines, with one call for each branch among them.
   * @param {number} first
   * @param {number} end
   */
  async fetch(first, end) {
    /** @type {Map<Branch, {offset: number, limit: number}>} */
    const wanted = new Map();
    for (let number = Math.max(0, first); number < Math.min(end, this.length()); number++) {
      const { branch, offset } = this.line(number);
      const start = wanted.get(branch)?.offset ?? offset;
      wanted.set(branch, { offset: start, limit: offset - start + 1 });
    }
    // The roots are always asked for, as their number may have changed.
    const roots = wanted.get(this.roots) ?? { offset: 0, limit: 1 };
    wanted.set(this.roots, { offset: roots.offset, limit: Math.max(roots.limit, end - first) });
    await Promise.all([...wanted].map(async ([branch, range]) => {
      const { total, rows } = await call("children", { parent: branch.parent, ...range })
        .catch(error => {
          if (branch.parent === null || !(error instanceof Refusal)) throw error;
          return { total: 0, rows: [] }; // The parent has died.
        });
      Object.assign(branch, { total, rows: new Map() });
      this.place(branch, range.offset, rows);
    }));
  }
}
