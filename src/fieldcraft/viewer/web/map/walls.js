// Finds what an eye sees in a scene, in plan: rays at its height are cut by a level slice of the scene's geometry.

import { clamp } from "../dom.js";
import { TAU } from "./canvas.js";

const RAY_STEP = TAU / 480;

export class Walls {
  /** Slice k lies at `first + k × step`, and holds segments as (x0, y0, x1 − x0, y1 − y0) in steps of `unit`. */
  constructor({ first, step, unit, slices }) {
    Object.assign(this, { first, step });
    this.slices = slices.map((slice) => Float32Array.from(slice, (value) => value * unit));
  }

  /** As `viewCone` in sight.js, for an eye at height z. */
  viewCone(x, y, z, range, heading = 0, width = TAU) {
    const slice = this.slices[clamp(Math.round((z - this.first) / this.step), 0, this.slices.length - 1)];
    const count = Math.ceil(width / RAY_STEP);
    const [start, step] = [heading - width / 2, width / count];
    const [cos, sin] = [Math.cos, Math.sin].map((f) =>
      Array.from({ length: count + 1 }, (_, k) => f(start + k * step)),
    );
    const reach = cos.map(() => range);
    for (let k = 0; k < slice.length; k += 4) {
      const [ax, ay, dx, dy] = [slice[k] - x, slice[k + 1] - y, slice[k + 2], slice[k + 3]];
      if (Math.abs(ax) - Math.abs(dx) > range || Math.abs(ay) - Math.abs(dy) > range) continue;
      const area = ax * dy - ay * dx;
      const span = Math.atan2(area, ax * (ax + dx) + ay * (ay + dy));
      const from = (((Math.atan2(ay, ax) + Math.min(span, 0) - start) % TAU) + TAU) % TAU;
      for (let angle = from - TAU; angle <= width; angle += TAU) {
        const last = Math.min(count, (angle + Math.abs(span)) / step);
        for (let ray = Math.max(0, Math.ceil(angle / step)); ray <= last; ray++) {
          const length = Math.abs(area / (cos[ray] * dy - sin[ray] * dx));
          if (length < reach[ray]) reach[ray] = length;
        }
      }
    }
    const rim = reach.map((length, ray) => [x + length * cos[ray], y + length * sin[ray]]);
    return width < TAU ? [[x, y], ...rim] : rim;
  }
}
