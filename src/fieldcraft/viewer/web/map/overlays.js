// Draws the layers that belong to the level, and so stand still. A layer's `picture(spots)` lies on the floor.

import { circle, fill, label, pathOf, stroke } from "./canvas.js";
import { gradientOf, RAMPS, Spots } from "./heatmap.js";
import { linkLayer, paintLinks } from "./links.js";
import { Mesh } from "./mesh.js";
import { alpha, GOLD, LOW_WALL, MINT, terrainColour, VOID } from "./palette.js";

const MOST_COSTS_LISTED = 6;
const LEAST_CROUCH = 50; // of 252: a hint marks where crouching hides a bot from a fifth of the ground in sight
const LEAST_LABELLED = 16; // pixels across a choke point

export function fieldLayer(id, name, about, ramp, meaning, picture) {
  return { id, name, about, group: "floor", legend: [[gradientOf(ramp), meaning]], picture };
}

function costLegend(ground) {
  const costs = [...new Set([1, ...ground.terrain.map(({ cost }) => cost)])].sort((a, b) => a - b);
  const listed = costs.length > MOST_COSTS_LISTED ? [costs[0], costs[costs.length >> 1], costs.at(-1)] : costs;
  return listed.map((cost) => [terrainColour(cost), `cost ${Number(cost.toPrecision(3))}`]);
}

export class Overlays {
  constructor(data, ground) {
    Object.assign(this, { data, ground, pictures: new Map(), spots: new Spots(data.spots, ground.storeys) });
    const scores = (id, name, about, ramp, meaning) =>
      fieldLayer(id, name, about, ramp, meaning, (spots) => spots.ofScores(data.fields[id], ramp));
    this.layers = [
      { ...scores("cover", "Cover", "How near a wall is", RAMPS.shelter, "open to sheltered"), key: "c" },
      { ...scores("exposure", "Exposure", "How much ground sees it", RAMPS.glare, "hidden to exposed"), key: "e" },
      {
        id: "axis",
        name: "Medial axis",
        key: "x",
        about: "The lines midway between the walls",
        legend: [[MINT, "medial axis"]],
      },
      {
        id: "chokes",
        name: "Choke points",
        key: "o",
        about: "Necks between wider spaces",
        legend: [[GOLD, "choke point"]],
      },
      {
        id: "mesh",
        name: "Mesh",
        key: "m",
        about: "The triangles that bots plan on, and the cost of the terrain",
        legend: costLegend(ground),
      },
    ];
    if (data.fields.high_ground) {
      const about = "How far the ground lies above what it sees";
      this.layers.push({ ...scores("high_ground", "High ground", about, RAMPS.flow, "level to 3 m above"), key: "i" });
    }
    if (data.cropped) for (const { legend } of this.layers) legend[0][1] += " (near the action only)";
    if (data.fields.crouch?.some((score) => score >= LEAST_CROUCH)) {
      const legend = [[LOW_WALL, "crouching hides a bot here"]];
      this.layers.push({ id: "crouch", name: "Crouch hints", key: "u", about: "Where crouching helps", legend });
    }
    if (ground.links.length) this.layers.push(linkLayer(ground));
  }

  walking() {
    this.mesh ??= new Mesh(this.data.walking, this.ground.size);
    return this.mesh;
  }

  /** `layers` has `all` and `has(id)`. */
  paintLevel(ctx, px, layers, paintFloor) {
    this.ground.paint(ctx, px, (storey) => {
      paintFloor?.(storey);
      for (const layer of layers.all) if (layer.picture && layers.has(layer.id)) this.paintPicture(ctx, layer, storey);
      if (this.ground.storeys) this.paintLines(ctx, px, layers, storey);
    });
    if (!this.ground.storeys) this.paintLines(ctx, px, layers, 0);
    if (layers.has("crouch")) this.paintCrouchHints(ctx, px);
    if (layers.has("links")) paintLinks(ctx, px, this.ground);
    // Widths would run into the rooms' numbers until there is room for both.
    if (layers.has("chokes")) this.paintChokes(ctx, px, px < (layers.has("rooms") ? 0.04 : 0.14));
  }

  /** What `make` gives, made once for each layer and storey. */
  kept(id, storey, make) {
    const key = `${id} ${storey}`;
    if (!this.pictures.has(key)) this.pictures.set(key, make());
    return this.pictures.get(key);
  }

  paintPicture(ctx, { id, picture }, storey) {
    this.spots.storey = storey;
    const canvas = this.kept(id, storey, () => picture(this.spots));
    this.spots.paint(ctx, canvas);
  }

  /** The mesh and the medial axis of one storey. */
  paintLines(ctx, px, layers, storey) {
    const { walking, axis } = this.data;
    const isOn = (heights) => (k) => !heights || this.ground.storeys.of(heights[k]) === storey;
    if (layers.has("mesh")) {
      const wires = this.kept("mesh", storey, () => this.walking().wires(isOn(walking.heights)));
      stroke(ctx, "#a9c4f050", 0.7 * px, wires);
    }
    if (layers.has("axis")) {
      const lines = this.kept("axis", storey, () => pathOf(axis, false, isOn(axis.heights)));
      stroke(ctx, alpha(MINT, 0.7), Math.min(1.3 * px, Math.max(0.25, 0.6 * px)), lines);
    }
  }

  paintCrouchHints(ctx, px) {
    const { x, y, heights } = this.spots;
    this.data.fields.crouch.forEach((score, k) => {
      if (score < LEAST_CROUCH || this.ground.depth({ x: x[k], y: y[k], z: heights?.[k] }).hidden) return;
      circle(ctx, x[k], y[k], (1.5 + score / 100) * px);
      fill(ctx, alpha(LOW_WALL, 0.45 + score / 400));
    });
  }

  paintChokes(ctx, px, withWidths) {
    const { chokes, choke_heights } = this.data;
    const isHidden = (k) => {
      const [ax, ay, bx, by] = chokes.subarray(4 * k);
      return this.ground.depth({ x: (ax + bx) / 2, y: (ay + by) / 2, z: choke_heights?.[k] }).hidden;
    };
    const points = chokes.filter((_, k) => !isHidden(k >> 2));
    const path = pathOf({ points, counts: new Array(points.length / 4).fill(2) }, false);
    const width = Math.min(3 * px, Math.max(0.5, 1.2 * px));
    stroke(ctx, alpha(VOID, 0.6), 1.8 * width, path);
    stroke(ctx, GOLD, width, path);
    const written = [];
    for (let k = 0; withWidths && k < points.length && written.length < 500; k += 4) {
      const [ax, ay, bx, by] = points.subarray(k, k + 4);
      const [x, y, across] = [(ax + bx) / 2, (ay + by) / 2, Math.hypot(bx - ax, by - ay)];
      const isCrowded = ([u, v]) => Math.abs(u - x) < 46 * px && Math.abs(v - y) < 24 * px;
      if (across < LEAST_LABELLED * px || written.some(isCrowded)) continue;
      written.push([x, y]);
      const isLevel = Math.abs(bx - ax) > Math.abs(by - ay);
      label(ctx, px, isLevel ? x : x + 21 * px, y, `${across.toFixed(1)} m`, GOLD, isLevel ? -10 : 0);
    }
  }
}
