// Puts the live page together.
import { run, unpack } from "../data.js";
import { byId } from "../dom.js";
import { SIDES } from "../map/palette.js";
import { Controls } from "./controls.js";
import { Game } from "./game.js";
import { toast } from "./hud.js";
import { Menus } from "./menus.js";
import { Socket } from "./socket.js";
import { Sounds } from "./sounds.js";

const LONGEST_FRAME = 0.1; // seconds; after a longer stall the player's bot does not jump ahead
const ORDERS = { follow: "Follow me", hold: "Hold here", go: "Go there", free: "Fight as you like" };

class LivePage {
  constructor() {
    this.game = null;
    this.sounds = new Sounds();
    this.socket = new Socket(this);
    this.menus = new Menus(this.socket);
    this.controls = new Controls(byId("map"), this.actions(), () => !this.menus.shown);
    for (const chip of byId("orders").querySelectorAll("button")) {
      chip.onclick = () => {
        chip.blur();
        if (chip.value === "go") toast("Point at the place, and press 3 or the right button");
        else this.order(chip.value);
      };
    }
    this.animate(performance.now(), performance.now());
  }

  actions() {
    return {
      ...Object.fromEntries(Object.keys(ORDERS).map((kind, k) => [`Digit${k + 1}`, () => this.order(kind)])),
      RightButton: () => this.order("go"),
      Wheel: (steps) => this.game?.zoom(steps),
      Escape: () => this.menus.toggleMenu(),
      KeyP: () => this.menus.toggleMenu(),
      KeyH: () => this.menus.toggleHelp(),
      KeyE: () => this.takeOver(),
      KeyM: () => {
        this.sounds.toggle();
        toast(this.sounds.muted ? "Sound off" : "Sound on");
      },
    };
  }

  order(kind) {
    if (!this.game?.avatar.status || !this.menus.isUnderWay) return;
    const at = kind === "go" ? this.game.aim() : null;
    this.socket.ask("order", { kind, at, height: at && this.game.ground.storeys?.topAt(...at) });
    toast(ORDERS[kind]);
  }

  takeOver() {
    if (this.menus.isRunning && this.game.avatar.status && !this.game.avatar.body) {
      this.socket.ask("join", { side: SIDES[this.menus.you.side] });
    }
  }

  animate(now, before) {
    requestAnimationFrame((next) => this.animate(next, now));
    const { game, menus } = this;
    game?.animate(Math.min(LONGEST_FRAME, Math.max(0, now - before) / 1000), menus.isRunning);
    const showsTables = Boolean(game?.frames.latest) && !menus.shown && this.controls.held.has("Tab");
    if (showsTables && byId("standings").hidden) this.showTables();
    byId("standings").hidden = !showsTables;
  }

  showTables() {
    if (!this.game?.frames.latest) return;
    for (const id of ["standings", "tables"]) byId(id).replaceChildren(...this.game.hud.tables());
  }

  // What the socket calls.

  async stage({ packed }) {
    const stage = await unpack(packed);
    this.game?.close();
    this.game = new Game(stage, this);
    this.game.hud.people = this.menus.room?.people ?? [];
  }

  room(room) {
    this.menus.room = room;
    this.menus.update();
    if (this.game) this.game.hud.people = room.people;
    if (room.phase === "over") this.showTables();
  }

  frame(frame) {
    this.game.receive(frame);
    if (!byId("standings").hidden || this.menus.room?.phase === "over") this.showTables();
  }

  line(state) {
    this.menus.line = state;
    this.menus.update();
  }

  refused(text) {
    toast(text);
  }
}

run(() => new LivePage());
