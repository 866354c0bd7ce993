// The layers that belong to the level, and so stand still.
import { Mesh } from "./mesh.js";
import { terrainColour } from "./palette.js";
import { stroke } from "./pen.js";

const MOST_COSTS_LISTED = 6;

export class Overlays {
  constructor(data, ground) {
    Object.assign(this, { data, ground });
    const costs = [...new Set([1, ...ground.terrain.map(({ cost }) => cost)])].sort((a, b) => a - b);
    const listed = costs.length > MOST_COSTS_LISTED ? [costs[0], costs[costs.length >> 1], costs.at(-1)] : costs;
    const legend = listed.map((cost) => [terrainColour(cost), `cost ${Number(cost.toPrecision(3))}`]);
    this.layers = [
      { id: "mesh", name: "Mesh", key: "m", about: "The triangles that bots plan on, and their costs", legend },
    ];
  }

  walking() {
    this.mesh ??= new Mesh(this.data.walking, this.ground.size);
    return this.mesh;
  }

  paintLevel(ctx, px, layers) {
    this.ground.paint(ctx, px, () => {});
    if (layers.has("mesh")) {
      this.wires ??= this.walking().wires();
      stroke(ctx, "#a9c4f050", 0.7 * px, this.wires);
    }
  }
}
