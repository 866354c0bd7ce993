// Shows a map on a canvas, with pan and zoom by mouse, touch and buttons.
import { el, setText } from "../dom.js";
import { Backdrop } from "./backdrop.js";
import { Camera } from "./camera.js";
import { roundLength } from "./canvas.js";
import { VOID } from "./palette.js";

// In pixels: how far a pointer may move and still click, and how far it may miss.
const MOUSE = { slop: 4, slack: 0 };
const FINGER = { slop: 12, slack: 14 };

export class MapView {
  /**
   * `page` has `paintStill(ctx, px)` and `paint(ctx, px)`, and may have `home` (the box to show first),
   * `click(x, y, slack)`, `isClickable(x, y)`, `describe(x, y)`, `panned()`, and `scrolls` (the wheel zooms only after
   * a click, or with Ctrl). A page that `steers` moves the camera itself, and gets no buttons or gestures.
   * `margin` is how many pixels beyond the view are painted ahead.
   */
  constructor(root, ground, page) {
    Object.assign(this, { ground, page, pointers: new Map(), pending: 0, ratio: 0 });
    this.camera = new Camera(ground.size);
    this.framed = page.home ?? this.camera.whole; // kept in view when the window changes, until the user moves
    this.backdrop = new Backdrop(this.camera, page.paintStill, () => this.request(), page.margin);
    this.canvas = el("canvas", { role: "img", ariaLabel: `A map of ${ground.name}` });
    this.ctx = this.canvas.getContext("2d", { alpha: false });
    this.scale = el("div.scale");
    this.readout = el("div.readout");
    const button = (text, title, onclick) => el("button", text, { title, ariaLabel: title, onclick });
    const buttons = [
      button("+", "Zoom in", () => this.zoomBy(1.5)),
      button("−", "Zoom out", () => this.zoomBy(1 / 1.5)),
      button("", "Fit to the window", () => this.fit()),
    ];
    root.prepend(this.canvas, ...(page.steers ? [] : [el("div.zoom", buttons), this.scale, this.readout]));
    if (!page.steers) this.listen();
    this.resize();
    this.observer = new ResizeObserver(() => this.resize());
    this.observer.observe(root);
  }

  resize() {
    const { camera, canvas } = this;
    const [width, height] = [Math.max(50, canvas.clientWidth), Math.max(50, canvas.clientHeight)];
    const ratio = Math.min(2, devicePixelRatio);
    if (width === camera.width && height === camera.height && ratio === this.ratio) return;
    const isFirst = !this.ratio;
    Object.assign(camera, { width, height });
    Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
    this.ratio = ratio;
    if (this.framed) camera.fit(this.framed);
    this.repaint();
    if (!isFirst) this.draw(); // resizing has wiped the canvas
  }

  /** Shows a box; with none, goes to and fro between the whole level and the page's home. */
  fit(box) {
    this.framed = box ?? ((this.framed === this.camera.whole && this.page.home) || this.camera.whole);
    this.camera.fit(this.framed);
    this.page.panned?.();
    this.repaint();
  }

  zoomBy(factor, sx, sy) {
    this.framed = null;
    this.camera.zoomBy(factor, sx, sy);
    this.request();
  }

  pan(dx, dy) {
    this.framed = null;
    this.camera.pan(dx, dy);
    this.page.panned?.();
    this.request();
  }

  /** Call when `paintStill` would paint something else. */
  repaint() {
    this.backdrop.clear();
    this.request();
  }

  request() {
    this.pending ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.pending);
    this.pending = 0;
    const { ctx, camera, ratio } = this;
    ctx.resetTransform();
    ctx.fillStyle = VOID;
    ctx.fillRect(0, 0, this.canvas.width, this.canvas.height);
    this.backdrop.draw(ctx, ratio);
    const [x, y] = camera.toScreen(0, 0);
    ctx.setTransform(camera.zoom * ratio, 0, 0, camera.zoom * ratio, x * ratio, y * ratio);
    ctx.lineJoin = ctx.lineCap = "round";
    this.page.paint(ctx, 1 / camera.zoom);
    const length = roundLength(44 / camera.zoom);
    setText(this.scale, `${length} m`);
    this.scale.style.width = `${length * camera.zoom}px`;
  }

  listen() {
    const { canvas, page, pointers } = this;
    const at = (event) => [event.offsetX, event.offsetY];
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.travel = pointers.size ? Number.POSITIVE_INFINITY : 0;
      this.engaged = true;
      this.pointer = event.pointerType === "touch" ? FINGER : MOUSE;
      pointers.set(event.pointerId, at(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      if (pointers.has(event.pointerId)) this.drag(event.pointerId, at(event));
      else this.hover(...this.camera.toMap(...at(event)));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!pointers.delete(event.pointerId) || this.travel > this.pointer.slop) return;
      const point = this.camera.toMap(...at(event));
      page.click?.(...point, this.pointer.slack / this.camera.zoom);
      this.hover(...point); // a finger cannot hover
    });
    canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("pointerleave", ({ pointerType }) => {
      this.engaged = false;
      if (pointerType !== "touch") setText(this.readout, "");
    });
    const wheel = (event) => {
      if (page.scrolls && !this.engaged && !event.ctrlKey) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(Math.exp(-pixels * (event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.002)), ...at(event));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }

  drag(id, [x, y]) {
    const { pointers } = this;
    const [fromX, fromY] = pointers.get(id);
    const other = [...pointers].find(([key]) => key !== id)?.[1];
    pointers.set(id, [x, y]);
    this.travel += Math.hypot(x - fromX, y - fromY);
    if (other) {
      const gap = (a, b) => Math.max(1, Math.hypot(a - other[0], b - other[1]));
      this.zoomBy(gap(x, y) / gap(fromX, fromY), ...other);
    } else if (this.travel > this.pointer.slop) this.pan(x - fromX, y - fromY);
  }

  hover(x, y) {
    const { ground, page } = this;
    this.canvas.classList.toggle("pointing", Boolean(page.isClickable?.(x, y)));
    const facts = [page.describe?.(x, y), ground.describe(x, y), ground.coordinates(x, y)];
    setText(this.readout, facts.filter(Boolean).join("  ·  "));
  }
}
