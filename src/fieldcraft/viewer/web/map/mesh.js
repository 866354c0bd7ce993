// A navmesh is triangles. Face f owns the half-edges 3f, 3f + 1 and 3f + 2; edge e leaves vertex corners[e].
import { clamp } from "../dom.js";

export const NONE = -1;

export function next(e) {
  return e % 3 === 2 ? e - 2 : e + 1;
}

export class Mesh {
  constructor({ points, steps, costs }, [width, height]) {
    let vertex = 0;
    this.corners = steps.map((step) => {
      vertex += step;
      return vertex;
    });
    this.x = points.filter((_, k) => k % 2 === 0);
    this.y = points.filter((_, k) => k % 2 === 1);
    this.costs = costs;
    this.cell = Math.max(Math.sqrt((width * height) / (costs.length + 1)) * 2, width / 500, height / 500);
    [this.columns, this.rows] = [width, height].map((side) => Math.floor(side / this.cell) + 1);
    this.link();
    this.index();
  }

  link() {
    const { corners } = this;
    this.leaving = Array.from(this.x, () => []);
    corners.forEach((vertex, e) => {
      this.leaving[vertex].push(e);
    });
    this.twins = corners.map(
      (tail, e) => this.leaving[corners[next(e)]].find((t) => corners[next(t)] === tail) ?? NONE,
    );
  }

  cellOf(x, y) {
    return [clamp(Math.floor(x / this.cell), 0, this.columns - 1), clamp(Math.floor(y / this.cell), 0, this.rows - 1)];
  }

  index() {
    this.cells = Array.from({ length: this.columns * this.rows }, () => []);
    const slack = this.cell / 100;
    for (let face = 0; face < this.costs.length; face++) {
      const [a, b, c] = this.corners.subarray(3 * face, 3 * face + 3);
      const { x, y } = this;
      const [left, top] = this.cellOf(Math.min(x[a], x[b], x[c]) - slack, Math.min(y[a], y[b], y[c]) - slack);
      const [right, bottom] = this.cellOf(Math.max(x[a], x[b], x[c]) + slack, Math.max(y[a], y[b], y[c]) + slack);
      for (let row = top; row <= bottom; row++) {
        for (let column = left; column <= right; column++) this.cells[row * this.columns + column].push(face);
      }
    }
  }

  /** How far a point lies inside a face; negative outside it. */
  depth(face, px, py) {
    const { x, y, corners } = this;
    let least = Number.POSITIVE_INFINITY;
    for (let e = 3 * face; e < 3 * face + 3; e++) {
      const a = corners[e];
      const [dx, dy] = [x[corners[next(e)]] - x[a], y[corners[next(e)]] - y[a]];
      least = Math.min(least, (dx * (py - y[a]) - dy * (px - x[a])) / Math.sqrt(dx * dx + dy * dy));
    }
    return least;
  }

  /** `{face, x, y}` strictly inside a face, or null. Rounding may have put the point just outside, so it is nudged. */
  locate(x, y) {
    const [column, row] = this.cellOf(x, y);
    let [face, deepest] = [NONE, -0.05];
    for (const candidate of this.cells[row * this.columns + column]) {
      const depth = this.depth(candidate, x, y);
      if (depth > deepest) [face, deepest] = [candidate, depth];
    }
    if (face === NONE) return null;
    const [a, b, c] = this.corners.subarray(3 * face, 3 * face + 3);
    const [dx, dy] = [(this.x[a] + this.x[b] + this.x[c]) / 3 - x, (this.y[a] + this.y[b] + this.y[c]) / 3 - y];
    let share = 0;
    while (share < 1 && !(this.depth(face, x + share * dx, y + share * dy) > 1e-7)) share = 2 * share || 2 ** -20;
    return { face, x: x + share * dx, y: y + share * dy };
  }

  /** Every edge once, of the faces that `isKept`. */
  wires(isKept) {
    const path = new Path2D();
    this.corners.forEach((a, e) => {
      if (this.twins[e] > e || !isKept(Math.floor(e / 3))) return;
      path.moveTo(this.x[a], this.y[a]);
      path.lineTo(this.x[this.corners[next(e)]], this.y[this.corners[next(e)]]);
    });
    return path;
  }
}
