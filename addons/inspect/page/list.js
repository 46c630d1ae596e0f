// Scrolls a list of any length, with elements only for the lines in sight.
/* global clamp */
/* exported Scroller */

const LINE_HEIGHT = 24;
// Browsers cut an element off at 17 to 33 million pixels, and a million lines need 24 million.
const TALLEST_ELEMENT = 4e6;

class Scroller {
  /**
   * @param {HTMLElement} frame What scrolls. It holds `lines`, which sticks, and then `space`.
   * @param {HTMLElement} lines
   * @param {HTMLElement} space
   * @param {() => void} moved Called when other lines may be in sight.
   */
  constructor(frame, lines, space, moved) {
    this.frame = frame;
    this.lines = lines;
    this.space = space;
    this.moved = moved;
    this.length = 0;
    /** Pixels of the whole list above the frame. The scroll bar may show that scaled down. */
    this.top = 0;
    this.barTop = 0;
    frame.onscroll = () => {
      if (frame.scrollTop === this.barTop || !frame.clientHeight) return;
      this.barTop = frame.scrollTop;
      const share = this.barTop / Math.max(1, frame.scrollHeight - frame.clientHeight);
      this.top = Math.min(1, share) * this.range();
      moved();
    };
    // With a scaled bar, the browser's own handling of the wheel would skip lines.
    frame.addEventListener("wheel", event => {
      if (this.range() <= TALLEST_ELEMENT || event.ctrlKey) return;
      event.preventDefault();
      this.scrollTo(this.top + event.deltaY * (event.deltaMode ? LINE_HEIGHT : 1));
      moved();
    }, { passive: false });
    new ResizeObserver(() => {
      this.setLength(this.length);
      moved();
    }).observe(frame);
  }

  range() {
    return Math.max(0, this.length * LINE_HEIGHT - this.frame.clientHeight);
  }

  /** @param {number} length */
  setLength(length) {
    const [height, space] = [this.frame.clientHeight, this.space.style.height];
    const resized = length !== this.length || this.lines.style.height !== `${height}px`;
    this.length = length;
    this.lines.style.height = `${height}px`;
    this.space.style.height = `${Math.min(this.range(), TALLEST_ELEMENT)}px`;
    // Setting scrollTop would interrupt a smooth scroll, so it is left alone if it still holds.
    const holds = space && this.range() <= TALLEST_ELEMENT && this.top <= this.range() &&
      Math.abs(this.top - this.barTop) < 1;
    if (resized && !holds && height) this.scrollTo(this.top);
  }

  /** @param {number} top */
  scrollTo(top) {
    this.top = clamp(top, 0, this.range());
    this.frame.scrollTop = this.top * Math.min(1, TALLEST_ELEMENT / this.range());
    this.barTop = this.frame.scrollTop;
  }

  /** @param {number} line */
  reveal(line) {
    const top = line * LINE_HEIGHT;
    this.scrollTo(clamp(this.top, top + LINE_HEIGHT - this.frame.clientHeight, top));
  }

  /** @param {number} line */
  centre(line) {
    this.scrollTo(LINE_HEIGHT * (line - Math.floor(this.linesInAPage() / 2)));
  }

  linesInAPage() {
    return Math.ceil(this.frame.clientHeight / LINE_HEIGHT);
  }

  /** The lines in sight, and how many pixels of the first are out of it. */
  sight() {
    const first = Math.floor(this.top / LINE_HEIGHT);
    const end = Math.min(this.length, first + this.linesInAPage() + 1);
    return { first, end, cut: Math.round(this.top % LINE_HEIGHT) };
  }
}
