// Moves a point across a navmesh and slides it along walls, as Detour's moveAlongSurface does.
import { clamp } from "../dom.js";
import { NONE, next } from "../map/mesh.js";
import { edgesOf } from "../map/sight.js";

const MOST_FACES = 200;
const SLACK = 1e-3; // metres, for the rounding of the mesh and of positions

function nearestOn({ x, y, corners }, e, px, py) {
  const [a, b] = [corners[e], corners[next(e)]];
  const [dx, dy] = [x[b] - x[a], y[b] - y[a]];
  const share = clamp(((px - x[a]) * dx + (py - y[a]) * dy) / (dx * dx + dy * dy) || 0, 0, 1);
  return [x[a] + share * dx, y[a] + share * dy];
}

/**
 * `{x, y, face}` after a short step from there. It goes from face to face, so it keeps to its own floor where several
 * lie over each other.
 */
export function walk(mesh, from, dx, dy) {
  const [x, y] = [from.x + dx, from.y + dy];
  const reach = Math.hypot(dx, dy) + SLACK;
  const faces = new Set([from.face]);
  let [best, least] = [from, reach - SLACK];
  for (const face of faces) {
    if (mesh.depth(face, x, y) >= 0) return { x, y, face };
    for (const e of edgesOf(face)) {
      const [nearX, nearY] = nearestOn(mesh, e, x, y);
      const gap = Math.hypot(nearX - x, nearY - y);
      const beyond = Math.floor(mesh.twins[e] / 3);
      if (mesh.twins[e] === NONE || !Number.isFinite(mesh.costs[beyond])) {
        const isInReach = Math.hypot(nearX - from.x, nearY - from.y) <= reach;
        if (gap < least && isInReach) [best, least] = [{ x: nearX, y: nearY, face }, gap];
      } else if (gap <= reach && faces.size < MOST_FACES) faces.add(beyond);
    }
  }
  return best;
}
