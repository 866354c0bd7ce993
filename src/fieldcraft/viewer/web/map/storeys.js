// Draws a scene as a cutaway plan: the ground up to one storey, lighter where it is higher. Heights are in metres.

import { clamp } from "../dom.js";
import { fill, newCanvas, pathOf, stroke } from "./canvas.js";
import { alpha, blend, FLOOR, heightColour, LOW_WALL, RIM, terrainColour, VOID, WHITE } from "./palette.js";
import { Walls } from "./walls.js";

const ROOF = 1.3; // ground this far over a point hides it
const WALL = 0.55; // how thick one is drawn
const MOST_PIXELS = 900; // along a side of the map of what is on top

/** The least and the greatest x of each ring. */
function spansOf({ points, counts }) {
  let end = 0;
  return Array.from(counts, (count) => {
    end += 2 * count;
    const xs = points.subarray(end - 2 * count, end).filter((_, k) => k % 2 === 0);
    return [xs.reduce((a, b) => Math.min(a, b)), xs.reduce((a, b) => Math.max(a, b))];
  });
}

export class Storeys {
  /** A band is the ground within a small range of heights; they come lowest first. `cuts` part the storeys. */
  constructor({ bands, cuts, floors, walls }, size) {
    Object.assign(this, { cuts, floors, size, shown: null, tops: new Map(), walls: new Walls(walls) });
    this.bands = bands.map(({ z, shape, terrain, walls, low, ledges }) => ({
      z,
      storey: this.of(z),
      path: pathOf(shape),
      spans: spansOf(shape),
      terrain: terrain.map(({ cost, shape }) => ({ cost, path: pathOf(shape) })),
      ...Object.fromEntries(Object.entries({ walls, low, ledges }).map(([name, rim]) => [name, pathOf(rim, false)])),
    }));
    [this.lowest, this.highest] = [bands[0].z, Math.max(bands.at(-1).z, bands[0].z + 4)];
    this.outlines = new Path2D();
    this.areas = floors.map(() => new Path2D());
    for (const { storey, path, walls, low, ledges } of this.bands) {
      this.areas[storey].addPath(path);
      for (const rim of [walls, low, ledges]) this.outlines.addPath(rim);
    }
  }

  /** The storey that a height belongs to, from 0. */
  of(z) {
    return this.cuts.filter((cut) => z >= cut).length;
  }

  /** Cuts away all above a storey, or with null nothing. Returns whether the map must be painted again. */
  show(storey) {
    const before = this.shown;
    this.shown = storey;
    return storey !== before;
  }

  visible() {
    return this.bands.filter(({ storey }) => storey <= (this.shown ?? storey));
  }

  /** The height of the ground that is drawn at a point, or undefined. */
  topAt(x, y) {
    if (!this.tops.has(this.shown)) this.tops.set(this.shown, this.mapTops());
    const { data, width, height, cell } = this.tops.get(this.shown);
    const at = 4 * (clamp(Math.floor(y / cell), 0, height - 1) * width + clamp(Math.floor(x / cell), 0, width - 1));
    return data[at + 3] < 128 ? undefined : this.lowest + (data[at] / 255) * (this.highest - this.lowest);
  }

  mapTops() {
    const cell = Math.max(0.125, ...this.size.map((side) => side / MOST_PIXELS));
    const [width, height] = this.size.map((side) => Math.ceil(side / cell));
    const ctx = newCanvas(width, height).getContext("2d", { willReadFrequently: true });
    ctx.scale(1 / cell, 1 / cell);
    for (const { z, path } of this.visible()) fill(ctx, `rgb(${255 * this.share(z)} 0 0)`, path);
    return { data: ctx.getImageData(0, 0, width, height).data, width, height, cell };
  }

  share(z) {
    return (z - this.lowest) / (this.highest - this.lowest);
  }

  /** `rise` is the storeys from the shown one up to a point; one that is `hidden` is cut away, or under a floor. */
  depth(x, y, z) {
    const rise = this.shown === null ? 0 : this.of(z) - this.shown;
    const isRoofed = this.topAt(x, y) > z + ROOF;
    return { rise: rise || -isRoofed, hidden: rise > 0 || isRoofed };
  }

  /** `paintFloor(storey)` draws on each storey's ground. */
  paint(ctx, px, paintFloor) {
    const visible = this.visible();
    const shadow = Math.min(0.9, 14 * px);
    ctx.lineCap = "round";
    for (let storey = 0; storey <= visible.at(-1).storey; storey++) {
      const bands = visible.filter((band) => band.storey === storey);
      for (const band of bands) {
        for (const width of [1, 0.5]) stroke(ctx, "#05070b40", width * shadow, band.ledges);
        stroke(ctx, alpha(VOID, 0.9), 2 * WALL, band.walls); // or the storey below would show through a wall
      }
      for (const band of bands) this.paintBand(ctx, px, band);
      ctx.save();
      ctx.clip(this.areas[storey]);
      paintFloor(storey);
      if (storey < this.shown) {
        ctx.fillStyle = alpha(VOID, 0.5);
        ctx.fillRect(0, 0, ...this.size);
      }
      ctx.restore();
      const strength = storey < this.shown ? 0.4 : 1;
      for (const { walls, low, ledges } of bands) {
        stroke(ctx, alpha(RIM, strength), 1.2 * px, walls);
        stroke(ctx, alpha(WHITE, 0.62 * strength), px, ledges);
        stroke(ctx, alpha(LOW_WALL, strength), 2.2 * px, low);
      }
    }
    // What is cut away or covered shows faintly, so that a bot there does not seem to float.
    stroke(ctx, alpha(WHITE, 0.1), px, this.outlines);
  }

  paintBand(ctx, px, { z, path, terrain }) {
    const colour = this.bands.length > 1 ? heightColour(this.share(z)) : FLOOR;
    fill(ctx, colour, path);
    stroke(ctx, blend(colour, VOID, 0.12), Math.max(px, 0.06), path); // closes the seams, and shows steps
    ctx.globalAlpha = 0.6;
    for (const { cost, path } of terrain) fill(ctx, terrainColour(cost), path);
    ctx.globalAlpha = 1;
  }
}
