// What does not move is painted once into a bitmap. A gesture stretches that, and a sharp one follows in a moment.

import { newCanvas } from "./canvas.js";
import { VOID } from "./palette.js";

const MARGIN = 200; // pixels painted beyond the view
const SETTLE_MS = 110;

export class Backdrop {
  constructor(camera, paint, onSharp, margin = MARGIN) {
    Object.assign(this, { camera, paint, onSharp, margin, timer: 0 });
    this.clear();
  }

  clear() {
    this.near = this.far = null;
  }

  /** The part of the level and its rim that is in view, with a margin in pixels. */
  wanted(margin) {
    const [left, top, right, bottom] = this.camera.box(margin);
    const [width, height] = this.camera.size;
    const rim = 1 + 20 / this.camera.zoom;
    return [Math.max(left, -rim), Math.max(top, -rim), Math.min(right, width + rim), Math.min(bottom, height + rim)];
  }

  render([left, top, right, bottom], zoom, ratio) {
    const density = zoom * ratio;
    const canvas = newCanvas(Math.ceil((right - left) * density) + 1, Math.ceil((bottom - top) * density) + 1);
    const ctx = canvas.getContext("2d", { alpha: false });
    ctx.fillStyle = VOID;
    ctx.fillRect(0, 0, canvas.width, canvas.height);
    ctx.setTransform(density, 0, 0, density, -left * density, -top * density);
    ctx.lineJoin = "round";
    this.paint(ctx, 1 / zoom);
    return { canvas, density, left, top, right, bottom };
  }

  draw(ctx, ratio) {
    const { camera } = this;
    this.near ??= this.render(this.wanted(this.margin), camera.zoom, ratio);
    const { near } = this;
    const [left, top, right, bottom] = this.wanted(0);
    const covers = near.left <= left && near.top <= top && near.right >= right && near.bottom >= bottom;
    const sharp = near.density === camera.zoom * ratio;
    if (near.left < 0 && near.top < 0 && near.right > camera.size[0] && near.bottom > camera.size[1]) this.far = near;
    if (!covers) {
      this.far ??= this.render(camera.whole, camera.zoomToFit(camera.whole), 1);
      this.blit(ctx, this.far, ratio);
    }
    this.blit(ctx, near, ratio);
    if (!covers || !sharp) this.sharpenSoon();
  }

  sharpenSoon() {
    if (this.timer && this.zoomThen === this.camera.zoom) return;
    clearTimeout(this.timer);
    this.zoomThen = this.camera.zoom;
    this.timer = setTimeout(() => {
      this.timer = 0;
      this.near = null;
      this.onSharp();
    }, SETTLE_MS);
  }

  blit(ctx, { canvas, density, left, top }, ratio) {
    const [x, y] = this.camera.toScreen(left, top);
    const stretch = (this.camera.zoom * ratio) / density;
    ctx.drawImage(
      canvas,
      Math.round(x * ratio),
      Math.round(y * ratio),
      canvas.width * stretch,
      canvas.height * stretch,
    );
  }
}
