// Spreads values at sample spots into a smooth heat map.

import { newCanvas } from "./canvas.js";
import { channels } from "./palette.js";

const PIXELS_IN_SPACING = 5;
const MOST_PIXELS = 1600; // along a side
const OVERLAP = 0.6; // metres by which a spot counts for the next storey too, as on a stair

/** Evenly spaced stops, "#rrggbbaa". Each runs from dark to light, so it reads without its hues. */
export const RAMPS = {
  fire: ["#1a103000", "#5a2a8090", "#b5367ad0", "#f7705ce8", "#fec287f8", "#fcfdbfff"],
  glare: ["#161a2ef0", "#2c2c58f0", "#503f80f0", "#8660a6f0", "#c79ad0f0"],
  shelter: ["#5fdcae00", "#3fa88828", "#4cc49a58", "#5fdcae98"],
  flow: ["#12305000", "#1d6f8f90", "#25b0a8d0", "#9be8a0f0", "#fbffd0ff"],
  sides: ["#55b4ffe0", "#55b4ff70", "#80808000", "#ff7a4d70", "#ff7a4de0"],
};

export function gradientOf(ramp) {
  return `linear-gradient(90deg, ${ramp.join(", ")})`;
}

function colourTable(ramp) {
  const stops = ramp.map(channels);
  const table = new Uint8ClampedArray(4 * 256).map((_, k) => {
    const along = ((k >> 2) / 255) * (stops.length - 1);
    const low = Math.min(Math.floor(along), stops.length - 2);
    return stops[low][k & 3] + (stops[low + 1][k & 3] - stops[low][k & 3]) * (along - low);
  });
  return new Uint32Array(table.buffer);
}

export class Spots {
  constructor({ spacing, unit, steps, heights }, storeys) {
    const count = steps.length / 2;
    [this.x, this.y] = [0, count].map((first) => {
      let sum = 0;
      return Float32Array.from(steps.subarray(first, first + count), (step) => {
        sum += step;
        return sum * unit;
      });
    });
    Object.assign(this, { spacing, heights, storeys, storey: 0 });
    const [[left, right], [top, bottom]] = [this.x, this.y].map((values) => [
      values.reduce((a, b) => Math.min(a, b)) - 2 * spacing,
      values.reduce((a, b) => Math.max(a, b)) + 2 * spacing,
    ]);
    const cell = Math.max(spacing / PIXELS_IN_SPACING, (right - left) / MOST_PIXELS, (bottom - top) / MOST_PIXELS);
    this.grid = { left, top, cell, columns: Math.ceil((right - left) / cell), rows: Math.ceil((bottom - top) / cell) };
  }

  /** For each pixel of a storey, the weighted sum of the values within `reach` spacings, and the sum of the weights. */
  spread(values, reach, storey = this.storey) {
    const { left, top, cell, columns, rows } = this.grid;
    const [sums, weights] = [0, 1].map(() => new Float32Array(columns * rows));
    const radius = Math.max(1.5, (reach * this.spacing) / cell);
    const isOn = (z) => this.storeys.of(z - OVERLAP) <= storey && storey <= this.storeys.of(z + OVERLAP);
    values.forEach((value, spot) => {
      if (this.storeys && !isOn(this.heights[spot])) return;
      const [x, y] = [(this.x[spot] - left) / cell - 0.5, (this.y[spot] - top) / cell - 0.5];
      for (let row = Math.max(0, Math.ceil(y - radius)); row < Math.min(rows, y + radius); row++) {
        for (let column = Math.max(0, Math.ceil(x - radius)); column < Math.min(columns, x + radius); column++) {
          const near = Math.max(0, 1 - ((column - x) ** 2 + (row - y) ** 2) / (radius * radius));
          weights[row * columns + column] += near * near * near;
          sums[row * columns + column] += near * near * near * value;
        }
      }
    });
    return { sums, weights };
  }

  /** Scores from 0 to 252, blended between neighbours. */
  ofScores(scores, ramp) {
    const { sums, weights } = this.spread(scores, 1.7);
    return this.picture(ramp, (k) => (weights[k] > 0 ? sums[k] / weights[k] / 252 : Number.NaN));
  }

  /** The density of counts, beside its greatest. With `signed`, zero is the middle of the ramp. */
  ofCounts(counts, ramp, reach, signed = false) {
    const { sums } = this.spread(counts, reach);
    const all = this.storeys?.floors.map((_, storey) => this.spread(counts, reach, storey).sums) ?? [sums];
    const most = Math.max(...all.map((some) => some.reduce((a, b) => Math.max(a, Math.abs(b)), 1e-30)));
    const share = (k) => Math.sign(sums[k]) * Math.sqrt(Math.abs(sums[k]) / most);
    return this.picture(ramp, signed ? (k) => 0.5 + share(k) / 2 : share);
  }

  picture(ramp, shareAt) {
    const { columns, rows } = this.grid;
    const [image, table] = [new ImageData(columns, rows), colourTable(ramp)];
    const pixels = new Uint32Array(image.data.buffer);
    for (let k = 0; k < pixels.length; k++) pixels[k] = table[Math.round(255 * shareAt(k))] ?? 0;
    const canvas = newCanvas(columns, rows);
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  paint(ctx, picture) {
    const { left, top, cell, columns, rows } = this.grid;
    ctx.drawImage(picture, left, top, columns * cell, rows * cell);
  }
}
