// The player holds the time in the match, and what the user has chosen to look at.
import { clamp } from "../dom.js";

export class Player {
  constructor(recording, onChange) {
    Object.assign(this, { recording, onChange, time: 0, playing: false, speed: 1, frame: 0 });
    Object.assign(this, { selected: null, viewpoint: null, following: false }); // a bot, a side
  }

  get tick() {
    return Math.floor(this.time);
  }

  /** Whether the chosen view may show what a bot thinks: its rule, its route and its target. */
  isOurs(bot) {
    return this.viewpoint === null || this.recording.sideOf(bot) === this.viewpoint;
  }

  /** Whether the chosen view may show a bot's body. A team knows which of its enemies it has killed. */
  isShown(bot, tick = this.tick) {
    return this.isOurs(bot) || this.recording.value("known", bot, tick) > 0 || !this.recording.isAlive(bot, tick);
  }

  /** A bot as the chosen view has it: as it is, as it was last known, or not at all. */
  sighting(bot) {
    if (this.recording.mode === "squad" && !this.recording.isAlive(bot, this.tick)) return undefined;
    if (this.isShown(bot)) return this.recording.botAt(bot, this.time);
    const tick = this.recording.lastKnown(bot, this.tick);
    return tick < 0 ? undefined : { ...this.recording.botAt(bot, tick), tick };
  }

  set(changes) {
    Object.assign(this, changes);
    this.onChange();
  }

  seek(time) {
    this.set({ time: clamp(time, 0, this.recording.ticks) });
  }

  step(ticks) {
    this.pause();
    this.seek(this.tick + ticks);
  }

  setSpeed(speed) {
    this.set({ speed: clamp(speed, 1 / 16, 64) });
  }

  select(bot) {
    this.set({ selected: bot, following: this.following && bot !== null });
  }

  /** Pausing settles on a tick, so that what stands still is what was simulated. */
  pause() {
    cancelAnimationFrame(this.frame);
    this.set({ playing: false, time: this.tick });
  }

  play() {
    cancelAnimationFrame(this.frame);
    let before;
    const advance = (now) => {
      const seconds = Math.min(0.25, (now - (before ?? now)) / 1000); // a hidden tab does not skip ahead
      before = now;
      this.frame = requestAnimationFrame(advance);
      this.seek(this.time + (seconds * this.speed) / this.recording.tick_seconds);
      if (this.time === this.recording.ticks) this.pause();
    };
    this.frame = requestAnimationFrame(advance);
    this.set({ playing: true, time: this.time === this.recording.ticks ? 0 : this.time });
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }
}
