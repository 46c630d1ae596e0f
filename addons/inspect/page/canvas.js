// What the map and the plots share: a canvas at the screen's resolution, and round numbers.
/* global clamp */
/* exported clearCanvas, extentOf, keepDrawn, startCanvases, themeColour, ticksBetween */

/** @param {string} name One of the style sheet's colours, such as "accent". */
const themeColour = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/**
 * Clears a canvas, and gives a pen that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function clearCanvas(canvas) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.restore(); // To the state that the last drawing began with.
  pen.save();
  pen.clearRect(0, 0, width, height);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `10px ${getComputedStyle(canvas).fontFamily}`;
  return pen;
}

/**
 * Redraws a canvas when its size or the theme changes.
 * @param {HTMLCanvasElement} canvas
 * @param {() => void} draw
 * @returns {() => void} Asks for a drawing. Many requests before the screen's next frame give one.
 */
function keepDrawn(canvas, draw) {
  let asked = false;
  function redraw() {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      if (canvas.clientWidth && canvas.clientHeight) draw();
    });
  }
  new ResizeObserver(redraw).observe(canvas);
  canvas.addEventListener("theme", redraw);
  return redraw;
}

function startCanvases() {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    for (const canvas of document.querySelectorAll("canvas"))
      canvas.dispatchEvent(new Event("theme"));
  });
}

/**
 * @param {(number | null)[]} values
 * @returns {[least: number, most: number]} Of the finite ones. With none, least is above most.
 */
function extentOf(values) {
  let least = Infinity, most = -Infinity;
  for (const value of values) {
    if (value === null || !Number.isFinite(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return [least, most];
}

/**
 * Round numbers from `least` to `most`, about `wanted` of them.
 * @param {number} least
 * @param {number} most
 * @param {number} wanted
 */
function ticksBetween(least, most, wanted) {
  const rough = (most - least) / Math.max(1, wanted);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(factor => factor * power >= rough) ?? 10);
  const first = Math.ceil(least / step);
  const length = clamp(Math.floor(most / step) - first + 1, 0, 100) || 0;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}
