// Keeps the latest frames, and shows the moment a little before the last, so that bots glide from tick to tick.
import { clamp } from "../dom.js";
import { TAU } from "../map/canvas.js";

const DELAY = 1.2; // ticks: one to glide over, and some room for a late frame
const KEPT = 8;
const TELEPORT = 5; // metres between two frames, over which a bot does not glide

/** The shorter turn from one heading to another. */
export function turnBetween(from, to) {
  return to - from - TAU * Math.round((to - from) / TAU);
}

/** A pair with a height, `z`, which is how the map's painters take a point. */
export function placeOf({ x, y, z }) {
  return Object.assign([x, y], { z });
}

/** The same, of a point as the server sends it. */
export function asPlace([x, y, z]) {
  return placeOf({ x, y, z });
}

export class Frames {
  constructor({ tick_seconds, settings }) {
    Object.assign(this, { tickSeconds: tick_seconds, teamSize: settings.team_size, kept: [], time: 0, since: 0 });
    this.lastSeen = new Map(); // each bot as it last was in a frame
  }

  get latest() {
    return this.kept.at(-1);
  }

  sideOf(bot) {
    return bot < this.teamSize ? 0 : 1;
  }

  add(frame) {
    if (this.latest && this.latest.side !== frame.side) {
      this.kept = [];
      this.lastSeen.clear();
    }
    frame.noises = frame.noises.map(asPlace);
    for (const thing of [frame.flag, frame.order]) if (thing) thing.at = asPlace(thing.at);
    for (const bot of frame.bots) {
      bot.side = this.sideOf(bot.bot);
      bot.heading ??= this.lastSeen.get(bot.bot)?.heading ?? 0;
      this.lastSeen.set(bot.bot, { ...bot, tick: frame.tick });
    }
    for (const bot of this.lastSeen.keys())
      if (!this.latest?.alive[bot] && !frame.alive[bot]) this.lastSeen.delete(bot);
    this.kept = [...this.kept.filter(({ tick }) => tick < frame.tick).slice(-KEPT), frame];
    this.since = 0;
  }

  advance(seconds) {
    const { tick } = this.latest;
    this.since += seconds / this.tickSeconds;
    this.time += seconds / this.tickSeconds;
    const wanted = tick + this.since - DELAY;
    this.time = clamp(this.time + (wanted - this.time) * Math.min(1, 4 * seconds), tick - 3, tick);
  }

  /** The living bots that are known, where they are to be drawn. */
  bots() {
    const after = this.kept.find(({ tick }) => tick >= this.time) ?? this.latest;
    const before = this.kept.findLast(({ tick }) => tick < after.tick) ?? after;
    const share = before === after ? 1 : clamp((this.time - before.tick) / (after.tick - before.tick), 0, 1);
    const earlier = new Map(before.bots.map((bot) => [bot.bot, bot]));
    // One that has only just come into view is shown at once.
    const later = new Map([...this.latest.bots, ...after.bots].map((bot) => [bot.bot, bot]));
    return [...later.values()]
      .filter(({ bot }) => this.latest.alive[bot])
      .map((to) => {
        const last = earlier.get(to.bot) ?? to;
        const from = Math.hypot(to.x - last.x, to.y - last.y) < TELEPORT ? last : to;
        return {
          ...to,
          x: from.x + (to.x - from.x) * share,
          y: from.y + (to.y - from.y) * share,
          z: from.z + (to.z - from.z) * share,
          heading: from.heading + turnBetween(from.heading, to.heading) * share,
          health: this.lastSeen.get(to.bot)?.health ?? to.health,
        };
      });
  }

  /** Where living enemies that are not among `shown` were last known to be, in the last `seconds`. */
  ghosts(shown, seconds) {
    return [...this.lastSeen.values()]
      .map((last) => ({ ...last, age: (this.latest.tick - last.tick) * this.tickSeconds }))
      .filter(({ bot, age }) => age < seconds && this.latest.alive[bot] && !shown.some((each) => each.bot === bot));
  }
}
