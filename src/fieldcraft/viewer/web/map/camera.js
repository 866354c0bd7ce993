// The camera says which part of the map is on the screen. `zoom` is pixels in a metre, and (x, y) is the middle.
import { clamp } from "../dom.js";

const MOST_ZOOM = 400;

export class Camera {
  constructor(size) {
    Object.assign(this, { size, x: 0, y: 0, zoom: 1, width: 1, height: 1 });
    this.whole = [0, 0, ...size];
  }

  zoomToFit([left, top, right, bottom]) {
    const margin = Math.min(this.width, this.height) * 0.08;
    return Math.min((this.width - margin) / (right - left), (this.height - margin) / (bottom - top));
  }

  fit(box) {
    this.zoom = this.zoomToFit(box);
    // The box stays in view, with as little as can be of the void beyond the level.
    const middle = (axis, pixels) => {
      const half = Math.min(this.size[axis] / 2, (0.47 * pixels) / this.zoom);
      return clamp((box[axis] + box[axis + 2]) / 2, half, this.size[axis] - half);
    };
    this.lookAt(middle(0, this.width), middle(1, this.height));
  }

  lookAt(x, y) {
    this.x = clamp(x, 0, this.size[0]);
    this.y = clamp(y, 0, this.size[1]);
  }

  pan(dx, dy) {
    this.lookAt(this.x - dx / this.zoom, this.y - dy / this.zoom);
  }

  /** The point under the given pixel stays there. */
  zoomBy(factor, sx = this.width / 2, sy = this.height / 2) {
    const [x, y] = this.toMap(sx, sy);
    const fitted = this.zoomToFit(this.whole);
    this.zoom = clamp(this.zoom * factor, fitted / 2, Math.max(MOST_ZOOM, 4 * fitted));
    this.lookAt(x - (sx - this.width / 2) / this.zoom, y - (sy - this.height / 2) / this.zoom);
  }

  toMap(sx, sy) {
    return [this.x + (sx - this.width / 2) / this.zoom, this.y + (sy - this.height / 2) / this.zoom];
  }

  toScreen(x, y) {
    return [(x - this.x) * this.zoom + this.width / 2, (y - this.y) * this.zoom + this.height / 2];
  }

  /** What is in view, with a margin in pixels. */
  box(margin = 0) {
    return [...this.toMap(-margin, -margin), ...this.toMap(this.width + margin, this.height + margin)];
  }
}
