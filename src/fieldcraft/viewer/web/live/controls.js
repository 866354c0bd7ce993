// Reads the keys and the mouse. Keys go by their place on the keyboard, so WASD is ZQSD on a French one.

const WAYS = {
  KeyW: [0, -1],
  KeyA: [-1, 0],
  KeyS: [0, 1],
  KeyD: [1, 0],
  ArrowUp: [0, -1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, 1],
  ArrowRight: [1, 0],
};

export class Controls {
  /** `actions` has a function for each key's code, and for "RightButton" and "Wheel". */
  constructor(surface, actions, isInPlay) {
    Object.assign(this, { held: new Set(), pointer: null, clicked: false });
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
      if (isInPlay() && (event.code in WAYS || ["Space", "Tab"].includes(event.code))) event.preventDefault();
      this.held.add(event.code);
      if (event.repeat) return;
      this.clicked ||= event.code === "Space";
      actions[event.code]?.();
    });
    addEventListener("keyup", ({ code }) => this.held.delete(code));
    addEventListener("blur", () => this.held.clear());
    addEventListener("mousemove", (event) => this.point(event));
    surface.addEventListener("mousedown", (event) => {
      this.point(event);
      if (event.button === 2) actions.RightButton();
      if (event.button !== 0) return;
      this.held.add("LeftButton");
      this.clicked = true;
    });
    addEventListener("mouseup", ({ button }) => button === 0 && this.held.delete("LeftButton"));
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    surface.addEventListener("wheel", ({ deltaY }) => actions.Wheel(Math.sign(deltaY)), { passive: true });
  }

  point({ clientX, clientY }) {
    this.pointer = [clientX, clientY];
  }

  /** A unit vector, or zero. */
  way() {
    const ways = [...this.held].filter((code) => code in WAYS).map((code) => WAYS[code]);
    const [x, y] = [0, 1].map((axis) => Math.sign(ways.reduce((sum, way) => sum + way[axis], 0)));
    const length = Math.hypot(x, y) || 1;
    return [x / length, y / length];
  }

  get crouching() {
    return ["ShiftLeft", "ShiftRight", "KeyC"].some((code) => this.held.has(code));
  }

  /** Whether the trigger is held, or has been pressed since the last call. */
  takeTrigger() {
    const pulled = this.clicked || this.held.has("LeftButton") || this.held.has("Space");
    this.clicked = false;
    return pulled;
  }
}
