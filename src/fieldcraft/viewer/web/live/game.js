// One match on the page: it takes in frames, and on each animation frame moves the player's bot and the camera.
import { byId, clamp } from "../dom.js";
import { Ground } from "../map/ground.js";
import { Mesh } from "../map/mesh.js";
import { SIDES } from "../map/palette.js";
import { MapView } from "../map/view.js";
import { Vision } from "../map/vision.js";
import { Avatar } from "./avatar.js";
import { Effects } from "./effects.js";
import { asPlace, Frames } from "./frames.js";
import { Hud } from "./hud.js";
import { Minimap } from "./minimap.js";
import { paintGame, paintStill } from "./painting.js";

const METRES_SHOWN = 40; // across the shorter side of the window
const LEAD = 0.25; // of the pointer's offset from the middle, by which the camera looks ahead
const PAINTED_AHEAD = 700; // pixels of the level beyond the window, so that walking seldom repaints it
const VOID_SHOWN = 0.2; // of the window, at most, beyond the level's edge
const PAN = 700; // pixels a second, for those who have no bot

export class Game {
  constructor(stage, { socket, controls, sounds }) {
    Object.assign(this, { stage, controls, bots: [], me: null, isFogged: false, magnification: 1, lead: [0, 0] });
    this.ground = new Ground(stage.ground);
    const { storeys, lowWalls, size } = this.ground;
    const hasHeights = Boolean(storeys || lowWalls.length);
    byId("crouch-hint").hidden = !hasHeights;
    for (const key of ["bases", "zones"]) stage[key] = stage[key].map(asPlace);
    for (const item of stage.items) item.at = asPlace(item.at);
    stage.flag &&= asPlace(stage.flag);
    this.vision = new Vision(storeys?.walls ?? new Mesh(stage.seeing, size), stage.settings);
    this.frames = new Frames(stage);
    this.avatar = new Avatar(stage, new Mesh(stage.walking, size), socket, hasHeights);
    this.effects = new Effects(this, sounds);
    this.hud = new Hud(this, sounds);
    this.minimap = new Minimap(byId("minimap"), this.ground);
    this.view = new MapView(byId("map"), this.ground, {
      steers: true,
      margin: PAINTED_AHEAD,
      paintStill: (ctx, px) => paintStill(ctx, px, this),
      paint: (ctx, px) => paintGame(ctx, px, this),
    });
  }

  close() {
    this.view.observer.disconnect();
    this.view.canvas.remove();
  }

  receive(frame) {
    if (this.isFogged !== (frame.side !== null)) this.view.repaint();
    Object.assign(this, { isFogged: frame.side !== null, hasNews: true });
    this.frames.add(frame);
    this.avatar.reconcile(frame);
    this.effects.show(frame);
    this.hud.show(frame);
  }

  /** The point under the mouse. */
  aim() {
    return this.controls.pointer && this.view.camera.toMap(...this.controls.pointer);
  }

  /** Where the player is, or else the middle of the window. */
  focus() {
    const { x, y } = this.me ?? this.view.camera;
    return [x, y];
  }

  /** What the side should do now, and where. */
  objective() {
    const task = this.task();
    const { storeys } = this.ground;
    const rise = storeys && this.me && task.at ? storeys.of(task.at.z) - storeys.of(this.me.z) : 0;
    return rise ? { ...task, text: `${task.text} · ${rise > 0 ? "▲ upstairs" : "▼ downstairs"}` } : task;
  }

  task() {
    const { hill, flag, side, you } = this.frames.latest;
    if (hill) {
      const at = this.stage.zones[hill.live];
      if (hill.holder === undefined) return { at, name: "Zone", text: "Take the zone, and keep the enemy out of it" };
      const own = hill.holder === side ? "Hold the zone" : "Clear the enemy out of the zone";
      return { at, name: "Zone", text: side === null ? `The zone is ${SIDES[hill.holder]}'s` : own };
    }
    if (!flag) return { text: `First to ${this.stage.settings.kill_limit} kills` };
    const { at, carrier } = flag;
    if (carrier === null) return { at, name: "Flag", text: "Take the flag" };
    if (carrier === you?.bot) return { at: this.stage.bases[side], name: "Base", text: "Carry the flag to your base" };
    const own = this.frames.sideOf(carrier) === side ? "Escort the carrier home" : "Stop the carrier";
    return { at, name: "Flag", text: side === null ? `The flag is ${SIDES[this.frames.sideOf(carrier)]}'s` : own };
  }

  zoom(steps) {
    this.magnification = clamp(this.magnification * 1.2 ** -steps, 0.4, 4);
  }

  /** The player acts only while the match `isRunning`. */
  animate(seconds, isRunning) {
    const { frames, avatar, controls } = this;
    const fires = controls.takeTrigger() && isRunning;
    if (frames.latest) {
      frames.advance(seconds);
      this.effects.advance(seconds);
      const known = frames.bots();
      const carried = known.find(({ bot }) => bot === avatar.body?.bot);
      const input = { way: controls.way(), aim: this.aim(), crouching: controls.crouching };
      if (isRunning) avatar.advance(seconds, input, carried);
      this.me = avatar.isActive ? avatar.shown() : null;
      this.bots = [...known.filter(({ bot }) => bot !== this.me?.bot), ...(this.me ? [this.me] : [])];
      this.followStorey();
      for (const bot of this.bots) bot.depth = this.ground.depth(bot);
      if (this.me) this.handleWeapon(fires);
      if (this.hasNews) this.minimap.paint(this.bots, this.me, this.objective().at);
      this.hasNews = false;
    }
    this.moveCamera(seconds);
    this.view.draw();
  }

  /** All above the player's storey is cut away, and stays so until it respawns. A watcher looks down on them all. */
  followStorey() {
    const { storeys } = this.ground;
    if (!storeys || this.me?.crossing || (!this.me && this.awaitsRespawn)) return;
    if (!storeys.show(this.me ? storeys.of(this.me.z) : null)) return;
    this.view.repaint();
    this.minimap.repaint();
  }

  get awaitsRespawn() {
    return Boolean(this.avatar.status) && this.stage.settings.mode !== "ctf";
  }

  handleWeapon(fires) {
    const enemies = this.bots.filter(({ side }) => side !== this.me.side);
    this.line = this.avatar.lineOfFire(enemies, this.vision);
    if (fires && this.avatar.fire(this.line)) this.effects.ownShot(this.line, this.me.side);
  }

  moveCamera(seconds) {
    const { view, controls, me, awaitsRespawn } = this;
    const { camera } = view;
    const whole = camera.zoomToFit(camera.whole);
    const near = Math.max(whole, Math.min(camera.width, camera.height) / METRES_SHOWN);
    camera.zoom = (me || awaitsRespawn ? near : whole) * this.magnification;
    view.framed = null;
    if (me) {
      const middle = [camera.width / 2, camera.height / 2];
      const wanted = (controls.pointer ?? middle).map((at, axis) => LEAD * (at - middle[axis]));
      this.lead = this.lead.map((now, axis) => now + (wanted[axis] - now) * Math.min(1, 8 * seconds));
      const centre = (at, axis) => {
        const inset = Math.min(camera.size[axis] / 2, ((1 - 2 * VOID_SHOWN) * middle[axis]) / camera.zoom);
        return clamp(at + this.lead[axis] / camera.zoom, inset, camera.size[axis] - inset);
      };
      camera.lookAt(...[me.x, me.y].map(centre));
    } else if (camera.zoom <= whole) camera.lookAt(...camera.size.map((side) => side / 2));
    else if (!awaitsRespawn) camera.pan(...controls.way().map((part) => -part * PAN * seconds));
  }
}
