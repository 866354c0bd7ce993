// Client-side prediction: the player's own bot moves, turns and fires here at once, and the server's bot follows it.
import { clamp } from "../dom.js";
import { placeOf, turnBetween } from "./frames.js";
import { walk } from "./walking.js";

const SEND_SECONDS = 0.03;
const HEARTBEAT_SECONDS = 0.5;
const SLACK = 0.7; // of a tick's walk, that the server's bot may be behind, because it will catch up
const LONGEST_STEP = 0.3; // metres: shorter than the thinnest wall with a body's width on each side
const LONGEST_GLIDE = 3; // metres, beyond which the bot is at its new place at once
const SMOOTHING = 12; // a correction fades at this rate a second

export class Avatar {
  constructor(stage, walking, socket, hasHeights) {
    Object.assign(this, { stage, walking, socket, hasHeights });
    Object.assign(this, { status: null, body: null, number: 0, reload: 0, unsent: 0 });
  }

  /** Whether there is a living bot that the player commands. */
  get isActive() {
    return Boolean(this.body && this.status.driven);
  }

  /** As it is to be drawn. */
  shown() {
    const { body, place, error, heading, crouching } = this;
    return { ...body, x: place.x + error[0], y: place.y + error[1], heading, crouching };
  }

  /** Takes in the server's word. */
  reconcile({ you, bots }) {
    const before = this.isActive && this.shown();
    const isNew = you?.epoch !== this.status?.epoch || !before || before.crossing;
    this.status = you;
    this.body = bots.find(({ bot }) => bot === you?.bot) ?? null;
    if (!this.body) return;
    const truth = { x: this.body.x, y: this.body.y, face: you.face };
    if (isNew || this.body.crossing) {
      this.sent = [{ ...truth, number: 0 }];
      if (!before) Object.assign(this, { place: truth, heading: this.body.heading, error: [0, 0] });
      else if (!this.body.crossing) this.glideTo(truth);
      return;
    }
    const followed = this.sent.findLastIndex(({ number }) => number <= you.followed);
    this.sent.splice(0, followed);
    const [dx, dy] = [truth.x - this.sent[0].x, truth.y - this.sent[0].y];
    const excess = 1 - (SLACK * you.speed * this.stage.tick_seconds) / Math.hypot(dx, dy);
    if (excess > 0) this.correct(truth, dx * excess, dy * excess);
  }

  /** Puts the bot somewhere else, while its picture follows. */
  glideTo(place) {
    const { x, y } = this.shown();
    const isNear = Math.hypot(x - place.x, y - place.y) < LONGEST_GLIDE;
    Object.assign(this, { place, error: isNear ? [x - place.x, y - place.y] : [0, 0] });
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

  /** `way` is a unit vector or zero, and `aim` a point or null. On a link the bot is where `carried` has it. */
  advance(seconds, { way, aim, crouching }, carried) {
    Object.assign(this, { way, crouching: crouching && !this.body?.crossing });
    this.reload = Math.max(-seconds, this.reload - seconds);
    if (this.isActive) {
      if (!this.body.crossing) this.walk(seconds);
      else if (carried) this.glideTo({ x: carried.x, y: carried.y, face: this.status.face });
      this.error = this.error.map((part) => part * Math.exp(-SMOOTHING * seconds));
      const { x, y } = this.shown();
      const most = (seconds * this.stage.settings.turn_rate * Math.PI) / 180;
      const turn = aim ? clamp(turnBetween(this.heading, Math.atan2(aim[1] - y, aim[0] - x)), -most, most) : 0;
      this.heading = turnBetween(0, this.heading + turn);
    }
    if (this.status) this.report(seconds);
  }

  walk(seconds) {
    const speed = this.status.speed * (this.crouching ? this.stage.settings.crouch_speed : 1);
    const stride = (seconds * speed) / this.walking.costs[this.place.face];
    this.place = this.step(this.place, this.way[0] * stride, this.way[1] * stride);
  }

  report(seconds) {
    const { x, y } = this.place ?? { x: 0, y: 0 };
    const pose = {
      epoch: this.status.epoch,
      at: [x, y],
      heading: this.heading ?? 0,
      way: this.way,
      crouch: this.crouching,
    };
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
    const from = placeOf(me);
    const wall = vision.shotEnd(from, me.heading, this.reach);
    const length = Math.hypot(wall[0] - me.x, wall[1] - me.y);
    const { target_radius } = this.stage;
    // Where heights count the plan cannot tell what is in the way, and the server says whom the bot sees.
    const clearFor = (bot) => (this.hasHeights ? (this.status.sees.includes(bot) ? this.reach : 0) : length);
    const [mark] = enemies
      .map(({ bot, x, y, z }) => {
        const offset = [x - me.x, y - me.y];
        const [ahead, aside] = [offset[0] * cos + offset[1] * sin, Math.abs(offset[0] * sin - offset[1] * cos)];
        const isHit = aside <= target_radius && ahead <= clearFor(bot) + target_radius;
        return { bot, offset, z, ahead, aside, isHit };
      })
      .filter(({ ahead }) => ahead > 0)
      .sort((a, b) => b.isHit - a.isHit || (a.isHit ? a.ahead - b.ahead : a.aside - b.aside));
    const to = mark?.isHit ? placeOf({ x: me.x + mark.ahead * cos, y: me.y + mark.ahead * sin, z: mark.z }) : wall;
    return { from, to, mark };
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
