// Draws the level itself: floor, terrain, pits, walls and doors, or a scene's storeys.

import { dashed, fill, newCanvas, pathOf, roundLength, stroke } from "./canvas.js";
import { alpha, DOOR, FLOOR, LOW_WALL, PIT, RIM, terrainColour } from "./palette.js";
import { Storeys } from "./storeys.js";

const IN_VIEW = { rise: 0, hidden: false };
const FAINT = 0.25; // the opacity of what is on a hidden storey

export class Ground {
  constructor(data) {
    Object.assign(this, { name: data.name, origin: data.origin, factor: data.factor, size: data.size });
    this.walkable = pathOf(data.walkable);
    this.open = data.open ? pathOf(data.open) : this.walkable;
    this.terrain = data.terrain.map(({ cost, shape }) => ({ cost, path: pathOf(shape) }));
    this.doors = data.doors.map((door) => ({ ...door, path: pathOf(door.shape) }));
    this.lowWalls = (data.low_walls ?? []).map(({ height, shape }) => ({ height, path: pathOf(shape) }));
    this.storeys = data.storeys ? new Storeys(data.storeys, data.size) : null;
    this.isYUp = data.up === "y";
    this.links = data.links.map((link) => ({
      ...link,
      start: this.place(...link.start),
      end: this.place(...link.end),
    }));
    this.probe = newCanvas(1, 1).getContext("2d");
  }

  /** From the level's own coordinates to the page's metres. The pair that it returns has a height, `z`. */
  place(x, y, z = 0) {
    const point = [(x - this.origin[0]) * this.factor[0], (y - this.origin[1]) * this.factor[1]];
    point.z = z * this.factor[0];
    return point;
  }

  /** How a bot lies to the storey that is shown. See `Storeys.depth`. */
  depth({ x, y, z }) {
    return this.storeys?.depth(x, y, z) ?? IN_VIEW;
  }

  depthOf(point) {
    return this.storeys?.depth(point[0], point[1], point.z) ?? IN_VIEW;
  }

  /** Runs `paint`, faintly if the point is on a hidden storey. */
  paintAt(ctx, point, paint) {
    ctx.globalAlpha = this.depthOf(point).hidden ? FAINT : 1;
    paint();
    ctx.globalAlpha = 1;
  }

  unplace(x, y) {
    return [x / this.factor[0] + this.origin[0], y / this.factor[1] + this.origin[1]];
  }

  /** A point as the level's author would write it. */
  coordinates(x, y, z = this.storeys?.topAt(x, y)) {
    const digits = Math.min(8, Math.max(0, 1 + Math.round(Math.log10(this.factor[0]))));
    const [across, along] = this.unplace(x, y);
    const height = this.storeys && z !== undefined ? [z / this.factor[0]] : [];
    const point = this.isYUp ? [across, ...height, -along] : [across, along, ...height];
    return point.map((value) => value.toFixed(digits)).join(", ");
  }

  describe(x, y) {
    const holds = (path) => this.probe.isPointInPath(path, x, y, "evenodd");
    const door = this.doors.find(({ path }) => holds(path));
    if (door) return `${door.name} (${door.open ? "open" : "shut"})`;
    if (this.storeys) {
      const z = this.storeys.topAt(x, y);
      return z === undefined ? "no ground" : `storey ${this.storeys.of(z)}`;
    }
    const low = this.lowWalls.find(({ path }) => holds(path));
    if (low) return `low wall, ${low.height.toFixed(1)} m`;
    if (!holds(this.walkable)) return holds(this.open) ? "pit" : "wall";
    return `cost ${Number((this.terrain.findLast(({ path }) => holds(path))?.cost ?? 1).toPrecision(3))}`;
  }

  /** `paintFloor(storey)` draws on the walkable ground, under the walls' shadow. */
  paint(ctx, px, paintFloor) {
    if (this.storeys) this.storeys.paint(ctx, px, paintFloor);
    else this.paintFlat(ctx, px, paintFloor);
    for (const { open, path, z } of this.doors) {
      if (this.storeys && this.storeys.of(z) !== (this.storeys.shown ?? this.storeys.of(z))) continue;
      fill(ctx, alpha(DOOR, open ? 0.15 : 0.9), path);
      dashed(ctx, DOOR, px, open ? [3 * px, 3 * px] : [], path);
    }
  }

  paintFlat(ctx, px, paintFloor) {
    const hasPits = this.open !== this.walkable;
    if (hasPits) {
      fill(ctx, PIT, this.open);
      fill(ctx, hatching(ctx, px), this.open);
    }
    ctx.save();
    ctx.clip(this.walkable, "evenodd");
    ctx.fillStyle = FLOOR;
    ctx.fillRect(0, 0, ...this.size);
    for (const { cost, path } of this.terrain) fill(ctx, terrainColour(cost), path);
    this.paintGrid(ctx, px);
    paintFloor(0);
    ctx.restore();
    // Light falls from the top left, so walls look raised.
    ctx.save();
    ctx.clip(this.open, "evenodd");
    const height = Math.min(0.45, 9 * px);
    const solid = new Path2D(this.open);
    solid.rect(-1, -1, this.size[0] + 2, this.size[1] + 2);
    for (let step = 0; step < 2; step++) {
      ctx.translate(0.35 * height, 0.5 * height);
      fill(ctx, "#05070b30", solid);
    }
    ctx.restore();
    if (hasPits) stroke(ctx, "#4f8fb8", px, this.walkable);
    for (const { path } of this.lowWalls) {
      fill(ctx, "#5d5747", path);
      stroke(ctx, LOW_WALL, 1.5 * px, path);
    }
    stroke(ctx, RIM, px, this.open);
  }

  paintGrid(ctx, px) {
    const [width, height] = this.size;
    const step = roundLength(Math.max(36 * px, width / 400, height / 400));
    ctx.fillStyle = "#ffffff09";
    for (let x = 0; x < width; x += step) ctx.fillRect(x, 0, px, height);
    for (let y = 0; y < height; y += step) ctx.fillRect(0, y, width, px);
  }
}

export function hatching(ctx, px, colour = "#4f8fb840") {
  const tile = newCanvas(16, 16).getContext("2d");
  tile.moveTo(0, 16);
  tile.lineTo(16, 0);
  stroke(tile, colour, 2);
  const pattern = ctx.createPattern(tile.canvas, "repeat");
  pattern.setTransform(new DOMMatrix().scale(px / 2));
  return pattern;
}
