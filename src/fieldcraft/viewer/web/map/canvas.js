// These helpers draw on a canvas. Maps are drawn in metres; `px` is the size of a pixel in metres.
import { VOID } from "./palette.js";

export const TAU = 2 * Math.PI;

/** A path from `{points, counts}`, in which line i is the next counts[i] points. */
export function pathOf({ points, counts }, closed = true, isKept = () => true) {
  const path = new Path2D();
  let k = 0;
  for (const [line, count] of counts.entries()) {
    const first = k;
    if (!isKept(line)) {
      k += 2 * count;
      continue;
    }
    path.moveTo(points[k], points[k + 1]);
    for (k += 2; k < first + 2 * count; k += 2) path.lineTo(points[k], points[k + 1]);
    // Going on round the first corner joins it as closePath would, which takes quadratic time in Chromium.
    if (closed && count > 1) path.lineTo(points[first + 2], points[first + 3]);
  }
  return path;
}

export function trace(ctx, points) {
  ctx.beginPath();
  for (const [x, y] of points) ctx.lineTo(x, y);
}

export function circle(ctx, x, y, radius) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, TAU);
}

export function fill(ctx, colour, path) {
  ctx.fillStyle = colour;
  if (path) ctx.fill(path, "evenodd");
  else ctx.fill();
}

export function stroke(ctx, colour, width, path) {
  ctx.strokeStyle = colour;
  ctx.lineWidth = width;
  if (path) ctx.stroke(path);
  else ctx.stroke();
}

export function dashed(ctx, colour, width, dashes, path) {
  ctx.setLineDash(dashes);
  stroke(ctx, colour, width, path);
  ctx.setLineDash([]);
}

/** Runs `paint` with the origin at a point and lengths in pixels. */
export function inPixels(ctx, px, x, y, paint) {
  ctx.save();
  ctx.translate(x, y);
  ctx.scale(px, px);
  paint();
  ctx.restore();
}

/** Centred text; call it within `inPixels`. */
export function write(ctx, text, x, y, colour, size = 11, halo = true) {
  ctx.font = `600 ${size}px system-ui, sans-serif`;
  ctx.textAlign = "center";
  ctx.textBaseline = "middle";
  if (halo) {
    ctx.strokeStyle = `${VOID}d8`;
    ctx.lineWidth = 3;
    ctx.strokeText(text, x, y);
  }
  ctx.fillStyle = colour;
  ctx.fillText(text, x, y);
}

export function label(ctx, px, x, y, text, colour, below = 0) {
  inPixels(ctx, px, x, y, () => write(ctx, text, 0, below, colour));
}

export function newCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height });
}

/** The roundest length (1, 2 or 5 times a power of ten) that is at least `least`. */
export function roundLength(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return Number((power * [1, 2, 5, 10].find((step) => step * power >= least)).toPrecision(1));
}
