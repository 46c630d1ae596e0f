// The map's canvas: what part of the plane it shows, its points, and which is under the pointer.
/* global clamp, clearCanvas, colouringOf, extentOf, NO_COLOUR, themeColour, ticksBetween */
/* exported MapDrawing */

const MOST_ROUND_POINTS = 5000; // Squares are quicker, and look the same when small.

class MapDrawing {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {MapSample} */
    this.sample = { total: 0, shown: 0, ids: [], x: [], y: [], colour: null };
    this.colouring = colouringOf(this.sample, undefined);
    /** The centre, and the least that is shown around it each way. */
    this.view = { x: 0, y: 0, reachX: 1, reachY: 1 };
    /** Whether both axes have one scale, as those of a position should. */
    this.square = false;
  }

  /** Pixels for each unit, and the canvas's size. */
  scales() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [x, y] = [width / 2 / this.view.reachX, height / 2 / this.view.reachY];
    const both = Math.min(x, y);
    return this.square ? { width, height, x: both, y: both } : { width, height, x, y };
  }

  projection() {
    const [scale, { view }] = [this.scales(), this];
    return {
      /** @param {number | null} x */
      left: x => scale.width / 2 + ((x ?? NaN) - view.x) * scale.x,
      /** @param {number | null} y */
      top: y => scale.height / 2 - ((y ?? NaN) - view.y) * scale.y,
    };
  }

  /** @returns {Bounds} What is in sight. */
  bounds() {
    const { width, height, x, y } = this.scales();
    const [across, up] = [width / 2 / x, height / 2 / y];
    return [this.view.x - across, this.view.y - up, this.view.x + across, this.view.y + up];
  }

  /** @param {boolean} lazily Whether to keep a view that still suits, so that it does not shake. */
  fit(lazily) {
    const [[left, right], [bottom, top]] = [extentOf(this.sample.x), extentOf(this.sample.y)];
    if (left > right || bottom > top) return;
    const [reachX, reachY] = [0.55 * right - 0.55 * left || 1, 0.55 * top - 0.55 * bottom || 1];
    const seen = this.bounds();
    const inSight = left >= seen[0] && bottom >= seen[1] && right <= seen[2] && top <= seen[3];
    const large = reachX > this.view.reachX / 4 || reachY > this.view.reachY / 4;
    if (lazily && inSight && large) return;
    this.view = { x: left / 2 + right / 2, y: bottom / 2 + top / 2, reachX, reachY };
  }

  /**
   * @param {number} right In pixels.
   * @param {number} down
   */
  pan(right, down) {
    const scale = this.scales();
    this.view.x -= right / scale.x;
    this.view.y += down / scale.y;
  }

  /** @param {number} factor The point at `left` and `top` stays where it is. */
  zoom(factor, left = this.canvas.clientWidth / 2, top = this.canvas.clientHeight / 2) {
    const { view } = this;
    const [reachX, reachY] = [view.reachX / factor, view.reachY / factor];
    const tooNear = reachX < 1e-10 * Math.abs(view.x) || reachY < 1e-10 * Math.abs(view.y);
    if (factor > 1 ? tooNear || reachX < 1e-300 : Math.max(reachX, reachY) > 1e300) return;
    const [right, down] = [left - this.canvas.clientWidth / 2, top - this.canvas.clientHeight / 2];
    this.pan(-right, -down);
    Object.assign(view, { reachX, reachY });
    this.pan(right, down);
  }

  /**
   * @param {number} x In pixels.
   * @param {number} y
   * @param {number} within
   * @returns {number} The index of the nearest point, or -1.
   */
  nearest(x, y, within) {
    const { left, top } = this.projection();
    let best = -1, least = within ** 2;
    for (let i = 0; i < this.sample.ids.length; i++) {
      const distance = (left(this.sample.x[i]) - x) ** 2 + (top(this.sample.y[i]) - y) ** 2;
      if (distance < least) [best, least] = [i, distance];
    }
    return best;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @returns {[text: string, left: number, top: number][]} Its labels, to go over the points.
   */
  drawGrid(pen) {
    const { width, height } = this.scales();
    const { left, top } = this.projection();
    const seen = this.bounds();
    const [xs, ys] = [ticksBetween(seen[0], seen[2], width / 70),
      ticksBetween(seen[1], seen[3], height / 70)];
    pen.fillStyle = themeColour("line");
    pen.globalAlpha = 0.6;
    for (const x of xs) pen.fillRect(Math.round(left(x)), 0, 1, height);
    for (const y of ys) pen.fillRect(0, Math.round(top(y)), width, 1);
    pen.globalAlpha = 1;
    /** @type {[string, number, number][]} */
    const labels = [];
    for (const x of xs) if (left(x) > 30) labels.push([String(x), left(x) + 4, height - 5]);
    for (const y of ys) if (top(y) < height - 16) labels.push([String(y), 5, top(y) - 4]);
    return labels;
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawPoints(pen) {
    const { width, height } = this.scales();
    const { left, top } = this.projection();
    const { x, y, colour } = this.sample;
    /** @type {Map<string, number[]>} Pixel positions by colour. Those with no value go below. */
    const groups = new Map([[NO_COLOUR, []]]);
    let inSight = 0;
    for (let i = 0; i < x.length; i++) {
      const [across, down] = [left(x[i]), top(y[i])];
      if (!(across > -5 && across < width + 5 && down > -5 && down < height + 5)) continue;
      const style = this.colouring.colourOf(colour?.[i] ?? null);
      if (!groups.has(style)) groups.set(style, []);
      groups.get(style)?.push(across, down);
      inSight++;
    }
    const largest = clamp(0.2 * Math.sqrt(width * height / inSight), 1, 4.5);
    for (const [style, places] of groups) {
      const radius = style === NO_COLOUR ? 0.7 * largest : largest;
      pen.fillStyle = style;
      for (let i = 0; i < places.length; i += 2) {
        if (inSight > MOST_ROUND_POINTS) {
          pen.fillRect(places[i] - radius, places[i + 1] - radius, 2 * radius, 2 * radius);
          continue;
        }
        pen.beginPath();
        pen.arc(places[i], places[i + 1], radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  /** @param {{x: number | null, y: number | null, label: string} | null} marked */
  draw(marked) {
    const pen = clearCanvas(this.canvas);
    const labels = this.drawGrid(pen);
    this.drawPoints(pen);
    Object.assign(pen, { strokeStyle: themeColour("card"), lineWidth: 5, lineJoin: "round" });
    pen.fillStyle = themeColour("muted");
    for (const label of labels) {
      pen.strokeText(...label);
      pen.fillText(...label);
    }
    if (!marked) return;
    const { left, top } = this.projection();
    const [x, y] = [left(marked.x), top(marked.y)];
    pen.font = `600 12px ${getComputedStyle(this.canvas).fontFamily}`;
    pen.beginPath();
    pen.arc(x, y, 8, 0, 2 * Math.PI);
    pen.stroke();
    pen.strokeText(marked.label, x + 13, y + 4);
    Object.assign(pen, { strokeStyle: themeColour("text"), lineWidth: 2 });
    pen.stroke();
    pen.fillStyle = pen.strokeStyle;
    pen.fillText(marked.label, x + 13, y + 4);
  }
}
