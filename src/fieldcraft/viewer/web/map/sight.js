// Finds what can be seen from a point, by triangular expansion across a navmesh.

import { TAU } from "./canvas.js";
import { NONE, next } from "./mesh.js";

const ARC_STEP = TAU / 120;

export function edgesOf(face) {
  return [3 * face, 3 * face + 1, 3 * face + 2];
}

/** Whether the direction (x, y) lies in the cone from (rx, ry) round to (lx, ly), its sides included. */
export function inCone(x, y, rx, ry, lx, ly) {
  const slack = -1e-10 * (x * x + y * y);
  return rx * y - ry * x >= slack && x * ly - y * lx >= slack;
}

/**
 * Looks from (ox, oy) through each of `edges`, in order of angle. Directions are relative to that point.
 * `enter(face, apex, rx, ry, lx, ly)` is told of each face that a cone enters, and `stop(edge, rx, ry, lx, ly)` of each
 * cone that ends, on a wall or out of range.
 */
export function sweep({ x, y, corners, twins }, ox, oy, edges, range, { enter, stop }) {
  const stack = edges.toReversed().map((e) => {
    const [a, b] = [corners[e], corners[next(e)]];
    return [e, x[a] - ox, y[a] - oy, x[b] - ox, y[b] - oy];
  });
  // Rounding can fold a sliver over, and a cone could then go round for ever.
  for (let budget = 30 * corners.length; stack.length && budget > 0; budget--) {
    const [e, rx, ry, lx, ly] = stack.pop();
    const twin = twins[e];
    const [a, b] = [corners[e], corners[next(e)]];
    if (twin === NONE || gapSquared(x[a] - ox, y[a] - oy, x[b] - x[a], y[b] - y[a]) > range * range) {
      stop?.(e, rx, ry, lx, ly);
      continue;
    }
    const [right, left] = [next(twin), next(next(twin))];
    const [cx, cy] = [x[corners[left]] - ox, y[corners[left]] - oy];
    enter?.(Math.floor(twin / 3), corners[left], rx, ry, lx, ly);
    if (rx * cy - ry * cx <= 0) stack.push([left, rx, ry, lx, ly]);
    else if (cx * ly - cy * lx <= 0) stack.push([right, rx, ry, lx, ly]);
    else stack.push([left, cx, cy, lx, ly], [right, rx, ry, cx, cy]);
  }
}

/** From the origin to the segment that starts at (ax, ay) and runs (dx, dy). */
function gapSquared(ax, ay, dx, dy) {
  const share = Math.min(1, Math.max(0, -(ax * dx + ay * dy) / (dx * dx + dy * dy)));
  return (ax + share * dx) ** 2 + (ay + share * dy) ** 2;
}

/** The outline of what is seen from a point within `range`, in a cone of `width` radians about `heading`. */
export function viewCone(mesh, px, py, range, heading = 0, width = TAU) {
  const eye = mesh.locate(px, py);
  if (!eye) return [];
  const first = heading - width / 2;
  const pieces = [];
  const stop = (e, rx, ry, lx, ly) => {
    const from = (((Math.atan2(ry, rx) - first) % TAU) + TAU) % TAU;
    const to = from + Math.abs(Math.atan2(rx * ly - ry * lx, rx * lx + ry * ly));
    if (from < width) pieces.push([from, Math.min(to, width), e]);
    if (to > TAU) pieces.push([0, Math.min(to - TAU, width), e]);
  };
  sweep(mesh, eye.x, eye.y, edgesOf(eye.face), range, { stop });

  const outline = width < TAU ? [[px, py]] : [];
  for (const [from, to, e] of pieces.sort((p, q) => p[0] - q[0] || p[1] - q[1])) {
    const [a, b] = [mesh.corners[e], mesh.corners[next(e)]];
    const [dx, dy] = [mesh.x[b] - mesh.x[a], mesh.y[b] - mesh.y[a]];
    const height = (mesh.x[a] - eye.x) * dy - (mesh.y[a] - eye.y) * dx;
    const reach = (angle) => Math.abs(height / (Math.cos(first + angle) * dy - Math.sin(first + angle) * dx)) || 0;
    const steps = Math.max(reach(from), reach(to)) > range ? Math.ceil((to - from) / ARC_STEP) || 1 : 1;
    for (let k = 0; k <= steps; k++) {
      const angle = from + ((to - from) * k) / steps;
      const length = Math.min(range, reach(angle));
      outline.push([eye.x + length * Math.cos(first + angle), eye.y + length * Math.sin(first + angle)]);
    }
  }
  return outline;
}

/** Whether a point lies within an outline. */
export function encloses(outline, [x, y]) {
  let inside = false;
  outline.forEach(([ax, ay], k) => {
    const [bx, by] = outline.at(k - 1);
    if (ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)) inside = !inside;
  });
  return inside;
}
