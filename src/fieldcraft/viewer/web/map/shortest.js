// Finds the shortest path across a navmesh, whatever the terrain, by A* on the visibility graph of its corners.
// It runs here, for the one route that is looked at, so that making a page plans nothing.
import { NONE, next } from "./mesh.js";
import { edgesOf, inCone, sweep } from "./sight.js";

const START = -1;

export function lengthOf(points) {
  return points.reduce((sum, [x, y], k) => (k ? sum + Math.hypot(x - points[k - 1][0], y - points[k - 1][1]) : 0), 0);
}

export class ShortestPath {
  constructor(mesh) {
    this.mesh = mesh;
    this.seen = new Map();
    this.isCorner = mesh.leaving.map((edges, v) => {
      const [out, back] = [(e) => e, (e) => next(next(e))].map((side) =>
        edges.find((e) => mesh.twins[side(e)] === NONE),
      );
      if (out === undefined || back === undefined) return false;
      const [a, b] = [mesh.corners[next(next(back))], mesh.corners[next(out)]];
      const { x, y } = mesh;
      return (x[v] - x[a]) * (y[b] - y[v]) - (y[v] - y[a]) * (x[b] - x[v]) < 0;
    });
  }

  /** The corners seen from a point through some edges, and whether `goal` is. */
  look(ox, oy, edges, goal) {
    const { mesh } = this;
    const found = new Set(edges.flatMap((e) => [mesh.corners[e], mesh.corners[next(e)]]));
    let seesGoal = false;
    const enter = (face, apex, ...cone) => {
      if (this.isCorner[apex] && inCone(mesh.x[apex] - ox, mesh.y[apex] - oy, ...cone)) found.add(apex);
      if (face === goal?.face && inCone(goal.x - ox, goal.y - oy, ...cone)) seesGoal = true;
    };
    sweep(mesh, ox, oy, edges, Number.POSITIVE_INFINITY, { enter });
    return { corners: [...found].filter((v) => this.isCorner[v]), seesGoal };
  }

  neighbours(v) {
    const { x, y, leaving } = this.mesh;
    if (!this.seen.has(v)) this.seen.set(v, this.look(x[v], y[v], leaving[v].map(next)).corners);
    return this.seen.get(v);
  }

  /** A list of points, or null if there is no way. */
  between(from, to) {
    const { mesh } = this;
    const [start, goal] = [mesh.locate(...from), mesh.locate(...to)];
    if (!start || !goal) return null;
    const first = this.look(start.x, start.y, edgesOf(start.face), goal);
    if (first.seesGoal || start.face === goal.face) return [from, to];
    const last = new Set(this.look(goal.x, goal.y, edgesOf(goal.face)).corners);

    const [best, open] = [new Map(), new Map()];
    const relax = (v, parent, [x, y], before) => {
      const length = before + Math.hypot(mesh.x[v] - x, mesh.y[v] - y);
      if (length >= (best.get(v)?.length ?? Number.POSITIVE_INFINITY) - 1e-9) return;
      best.set(v, { length, parent });
      open.set(v, length + Math.hypot(mesh.x[v] - to[0], mesh.y[v] - to[1]));
    };
    for (const v of first.corners) relax(v, START, from, 0);
    while (open.size) {
      let v = START;
      for (const [candidate, estimate] of open) if (v === START || estimate < open.get(v)) v = candidate;
      if (last.has(v)) {
        const points = [to]; // its estimate is exact, and none is lower
        for (; v !== START; v = best.get(v).parent) points.push([mesh.x[v], mesh.y[v]]);
        return [from, ...points.reverse()];
      }
      open.delete(v);
      for (const w of this.neighbours(v)) relax(w, v, [mesh.x[v], mesh.y[v]], best.get(v).length);
    }
    return null;
  }
}
