// Looks up and draws the hill: its zones, which of them is live, who holds it, and the scores.
import { label } from "../map/canvas.js";
import { paintZones } from "../map/markers.js";
import { GOLD } from "../map/palette.js";

export class Hill {
  /** `history` has `zone`, `holder` and `points` by tick, the ticks of the `moves`, and the `period` between them. */
  constructor(history, { zones, settings, tick_seconds }, ground) {
    Object.assign(this, history, { ground, tickSeconds: tick_seconds, radius: settings.zone_radius });
    this.centres = zones.map((point) => ground.place(...point));
    this.lastTick = Math.ceil(settings.time_limit / tick_seconds - 1e-6);
    this.events = Array.from(history.moves, (tick) => ({ tick, kind: "zone", other: history.zone[tick] }));
  }

  /** In seconds. */
  score(side, tick) {
    return this.points[2 * tick + side] * this.tickSeconds;
  }

  /** `left` is the share of the live zone's time that remains. No zone is `next` if the match will end first. */
  at(time) {
    const tick = Math.floor(time);
    const live = this.zone[tick];
    const began = Math.min(tick, this.lastTick - 1);
    const ends = began - (began % this.period) + this.period;
    const isNew = tick > 0 && tick % this.period === 0 && tick < this.lastTick; // its point was for the zone before
    return {
      live,
      next: ends < this.lastTick && this.centres.length > 1 ? (live + 1) % this.centres.length : undefined,
      holder: isNew || this.holder[tick] < 0 ? undefined : this.holder[tick],
      left: Math.max(0, Math.min(ends, this.lastTick) - time) / this.period,
    };
  }

  paint(ctx, px, time) {
    const state = this.at(time);
    paintZones(ctx, px, this.centres, this.radius, state);
    for (const centre of [this.centres[state.live], this.centres[state.next]].filter(Boolean)) {
      const { rise } = this.ground.depthOf(centre);
      if (rise)
        label(ctx, px, ...centre, `${rise > 0 ? "▲" : "▼"} on storey ${this.ground.storeys.of(centre.z)}`, GOLD);
    }
  }
}
