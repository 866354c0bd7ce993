// Client-side prediction: the player's own bot moves, turns and fires here at once, and the server's bot follows it.
import { clamp } from "../dom.js";
import { turnBetween } from "./frames.js";
import { walk } from "./walking.js";

const SEND_SECONDS = 0.03;
const HEARTBEAT_SECONDS = 0.5;
const SLACK = 0.7; // of a tick's walk, that the server's bot may be behind, because it will catch up
const LONGEST_STEP = 0.3; // metres: shorter than the thinnest wall with a body's width on each side
const SMOOTHING = 12; // a correction fades at this rate a second

export class Avatar {
  constructor(stage, walking, socket) {
    Object.assign(this, { stage, walking, socket, status: null, body: null, number: 0, reload: 0, unsent: 0 });
  }

  /** Whether there is a living bot that the player commands. */
  get isActive() {
    return Boolean(this.body && this.status.driven);
  }

  /** As it is to be drawn. */
  shown() {
    const { body, place, error, heading } = this;
    return { ...body, x: place.x + error[0], y: place.y + error[1], heading };
  }

  /** Takes in the server's word. */
  reconcile({ you, bots }) {
    const isNew = you?.epoch !== this.status?.epoch || !this.isActive;
    this.status = you;
    this.body = bots.find(({ bot }) => bot === you?.bot) ?? null;
    if (!this.body) return;
    const truth = { x: this.body.x, y: this.body.y, face: you.face };
    if (isNew) {
      Object.assign(this, { place: truth, heading: this.body.heading, error: [0, 0], sent: [{ ...truth, number: 0 }] });
      return;
    }
    const followed = this.sent.findLastIndex(({ number }) => number <= you.followed);
    this.sent.splice(0, followed);
    const [dx, dy] = [truth.x - this.sent[0].x, truth.y - this.sent[0].y];
    const excess = 1 - (SLACK * you.speed * this.stage.tick_seconds) / Math.hypot(dx, dy);
    if (excess > 0) this.correct(truth, dx * excess, dy * excess);
  }

  /** Something that the page does not predict, such as another body, has held the bot back. */
  correct(truth, dx, dy) {
    const before = this.place;
    this.place = this.step(truth, before.x + dx - truth.x, before.y + dy - truth.y);
    this.error = [this.error[0] + before.x - this.place.x, this.error[1] + before.y - this.place.y];
    for (const pose of this.sent) Object.assign(pose, { x: pose.x + dx, y: pose.y + dy });
  }

  step(from, dx, dy) {
    const parts = Math.min(50, Math.ceil(Math.hypot(dx, dy) / LONGEST_STEP));
    let place = from;
    for (let k = 0; k < parts; k++) place = walk(this.walking, place, dx / parts, dy / parts);
    return place;
  }

  /** `way` is a unit vector or zero, and `aim` a point or null. */
  advance(seconds, way, aim) {
    this.reload = Math.max(-seconds, this.reload - seconds);
    if (this.isActive) {
      const stride = (seconds * this.status.speed) / this.walking.costs[this.place.face];
      this.place = this.step(this.place, way[0] * stride, way[1] * stride);
      this.error = this.error.map((part) => part * Math.exp(-SMOOTHING * seconds));
      const { x, y } = this.shown();
      const most = (seconds * this.stage.settings.turn_rate * Math.PI) / 180;
      const turn = aim ? clamp(turnBetween(this.heading, Math.atan2(aim[1] - y, aim[0] - x)), -most, most) : 0;
      this.heading = turnBetween(0, this.heading + turn);
    }
    if (this.status) this.report(seconds);
  }

  report(seconds) {
    const { x, y } = this.place ?? { x: 0, y: 0 };
    const pose = { epoch: this.status.epoch, at: [x, y], heading: this.heading ?? 0 };
    const text = JSON.stringify(pose);
    this.unsent += seconds;
    if (this.unsent < (text === this.reported ? HEARTBEAT_SECONDS : SEND_SECONDS)) return;
    Object.assign(this, { unsent: 0, reported: text, number: this.number + 1 });
    if (this.isActive) this.sent.push({ x, y, number: this.number });
    this.socket.tell("steer", { ...pose, number: this.number });
  }

  /** The loaded weapon that does the most damage a second at this distance, as the server picks it. */
  weaponFor(apart) {
    const loaded = this.stage.weapons.filter(
      ({ range }, k) => k === 0 || (this.status.rounds[k] > 0 && apart <= range),
    );
    return loaded.reduce((best, weapon) => (weapon.power > best.power ? weapon : best));
  }

  get reach() {
    return Math.max(...this.stage.weapons.map(({ range }, k) => (k === 0 || this.status.rounds[k] > 0 ? range : 0)));
  }

  /** The line of fire: where it ends, the enemy that is nearest to it, and whether that one is in it. */
  lineOfFire(enemies, vision) {
    const me = this.shown();
    const [cos, sin] = [Math.cos(me.heading), Math.sin(me.heading)];
    const wall = vision.shotEnd([me.x, me.y], me.heading, this.reach);
    const length = Math.hypot(wall[0] - me.x, wall[1] - me.y);
    const { target_radius } = this.stage;
    const [mark] = enemies
      .map(({ bot, x, y }) => {
        const offset = [x - me.x, y - me.y];
        const [ahead, aside] = [offset[0] * cos + offset[1] * sin, Math.abs(offset[0] * sin - offset[1] * cos)];
        return { bot, offset, ahead, aside, isHit: aside <= target_radius && ahead <= length + target_radius };
      })
      .filter(({ ahead }) => ahead > 0)
      .sort((a, b) => b.isHit - a.isHit || (a.isHit ? a.ahead - b.ahead : a.aside - b.aside));
    return { from: [me.x, me.y], to: mark?.isHit ? [me.x + mark.ahead * cos, me.y + mark.ahead * sin] : wall, mark };
  }

  /** Fires along a `lineOfFire`, if the weapon is ready. Returns the weapon that it fired. */
  fire({ mark }) {
    if (this.reload > 0) return null;
    const weapon = this.weaponFor(mark?.isHit ? Math.hypot(...mark.offset) : 0);
    this.reload += weapon.interval;
    this.interval = weapon.interval;
    this.socket.tell("fire", { heading: this.heading, enemy: mark?.bot, offset: mark?.offset });
    return weapon;
  }
}
