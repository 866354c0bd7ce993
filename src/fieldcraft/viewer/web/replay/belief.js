// Draws what a team guesses and hears of enemies that it does not see.
import { paintRipple } from "../map/bots.js";
import { circle, fill } from "../map/canvas.js";
import { alpha, TEAMS } from "../map/palette.js";
import { latest, recent } from "./recording.js";

const STALE_SECONDS = 1; // guesses are recorded more often than this while a team keeps them
const CLOUD = 1.8; // metres round a guess
const RIPPLE_SECONDS = 0.8;

export class Beliefs {
  constructor(recording, { tick, bot, x, y, z }) {
    Object.assign(this, { recording, x, y, z, notes: recording.bots.map(() => []) });
    for (let first = 0, end = 1; first < tick.length; end++) {
      if (tick[end] === tick[first] && bot[end] === bot[first]) continue;
      this.notes[bot[first]].push({ tick: tick[first], first, end });
      first = end;
    }
    const legend = (text, strength) => TEAMS.map((colour, side) => [alpha(colour, strength), text[side]]);
    this.layers = [
      tick.length && {
        id: "belief",
        name: "Belief",
        key: "b",
        about: "Where a team guesses that its unseen enemies are",
        legend: legend(["where blue guesses red is", "where red guesses blue is"], 0.5).filter((_, side) =>
          this.notes.some((notes, bot) => notes.length && recording.sideOf(bot) === side),
        ),
      },
      recording.noises.length && { id: "noises", name: "Noises", key: "l", about: "What the bots hear, as ripples" },
    ].filter(Boolean);
  }

  /** The equally likely places where the other team guesses a bot to be. There are none while it knows. */
  of(bot, tick) {
    const { recording } = this;
    const note = latest(this.notes[bot], tick);
    if (!note || (tick - note.tick) * recording.tick_seconds >= STALE_SECONDS) return [];
    if (!recording.isAlive(bot, tick) || recording.lastKnown(bot, tick, note.tick) >= 0) return [];
    const place = (k) => recording.ground.place(this.x[k], this.y[k], this.z?.[k]);
    return Array.from({ length: note.end - note.first }, (_, k) => place(note.first + k));
  }

  /** In a team's view, selecting an enemy narrows this to that one. In the whole view, a selected bot's team is shown. */
  paintGuesses(ctx, px, { tick, selected, viewpoint }) {
    const { recording } = this;
    const thinker = viewpoint ?? (selected === null ? null : recording.sideOf(selected));
    const isAbout = selected !== null && recording.sideOf(selected) !== thinker;
    for (const bot of isAbout ? [selected] : recording.bots.filter((bot) => recording.sideOf(bot) !== thinker)) {
      const [guesses, colour] = [this.of(bot, tick), TEAMS[recording.sideOf(bot)]];
      const strength = Math.min(0.3, Math.max(0.02, (isAbout ? 2 : 0.9) / guesses.length));
      for (const guess of guesses) {
        if (recording.ground.depthOf(guess).hidden) continue;
        circle(ctx, ...guess, Math.max(CLOUD, 5 * px));
        fill(ctx, alpha(colour, strength));
        circle(ctx, ...guess, 1.3 * px);
        fill(ctx, alpha(colour, 0.8));
      }
    }
  }

  paintNoises(ctx, px, player) {
    const span = Math.max(1, RIPPLE_SECONDS / this.recording.tick_seconds);
    const drawn = new Set(); // several bots hear one noise
    for (const { tick, bot, at } of recent(this.recording.noises, player.time, span)) {
      if (!player.isOurs(bot) || drawn.has(`${tick} ${at}`)) continue;
      drawn.add(`${tick} ${at}`);
      this.recording.ground.paintAt(ctx, at, () => paintRipple(ctx, px, at, (player.time - tick) / span));
    }
  }
}
