// Shows what has just happened: shots, hits, deaths and noises. Each effect paints itself while its age runs to 1.
import { paintBurst, paintDead, paintImpact, paintMiss, paintRipple, paintSlope, paintTracer } from "../map/bots.js";
import { inPixels, stroke, write } from "../map/canvas.js";
import { alpha, GOLD, TEAMS, WHITE } from "../map/palette.js";
import { placeOf } from "./frames.js";

const SHOT_SECONDS = 0.25;
const SEEN_METRES = 2; // a noise this near to a bot that is shown needs no ripple

export class Effects {
  constructor(game, sounds) {
    Object.assign(this, { game, sounds, running: [] });
  }

  add(seconds, paint) {
    this.running.push({ seconds, paint, age: 0 });
  }

  advance(seconds) {
    for (const effect of this.running) effect.age += seconds / effect.seconds;
    this.running = this.running.filter(({ age }) => age < 1);
  }

  paint(ctx, px, radius) {
    for (const { paint, age } of this.running) paint(ctx, px, age, radius);
  }

  /** Where a bot is drawn, or last was; undefined if the page has never been told. */
  placeOf(number) {
    const bot = this.game.bots.find(({ bot }) => bot === number) ?? this.game.frames.lastSeen.get(number);
    return bot && placeOf(bot);
  }

  sound(name, [x, y]) {
    const [ownX, ownY] = this.game.focus();
    this.sounds.play(name, [x - ownX, y - ownY]);
  }

  ownShot({ from, to }, side) {
    this.add(SHOT_SECONDS, (ctx, px, age) => paintTracer(ctx, px, from, to, side, age));
    this.slope(from, to, side);
    this.sounds.play("shot");
  }

  slope(from, to, side) {
    this.add(2 * SHOT_SECONDS, (ctx, px, age, radius) => paintSlope(ctx, px, from, to, side, age, radius, []));
  }

  show({ events, noises, bots, side, you }) {
    for (const event of events) {
      if (event.kind === "shot") this.shot(event, you?.driven ? you.bot : undefined);
      if (event.kind === "kill") this.kill(event, you?.bot);
    }
    for (const at of side === null ? [] : noises) {
      if (bots.some((bot) => bot.side !== side && Math.hypot(bot.x - at[0], bot.y - at[1]) < SEEN_METRES)) continue;
      this.add(1.2, (ctx, px, age) => {
        for (const part of [age, age / 3]) paintRipple(ctx, px, at, part);
        inPixels(ctx, px, ...at, () => write(ctx, "?", 0, 0, alpha(TEAMS[1 - side], 1 - age), 15, false));
      });
      this.sound("step", at);
    }
  }

  shot({ bot, other, damage }, own) {
    const { frames, vision, stage } = this.game;
    const [from, to, side] = [this.placeOf(bot), this.placeOf(other), frames.sideOf(bot)];
    if (damage && to) this.add(SHOT_SECONDS, (ctx, px, age, radius) => paintImpact(ctx, px, to, age, radius));
    if (damage && other === own) this.hurt(from);
    if (bot === own) {
      if (damage) this.hit(to, damage);
      return;
    }
    if (!from) return;
    const end = to ?? vision.shotEnd(from, frames.lastSeen.get(bot).heading, stage.settings.shoot_range);
    const sign = to ? (frames.latest.tick & 2) - 1 : 0;
    this.add(SHOT_SECONDS, (ctx, px, age, radius) =>
      damage ? paintTracer(ctx, px, from, end, side, age) : paintMiss(ctx, px, from, end, side, age, radius, sign),
    );
    this.slope(from, end, side);
    this.sound("shot", from);
  }

  /** The player has hit somebody. */
  hit(at, damage) {
    this.sounds.play("hit");
    this.game.hud.flash("hit");
    if (!at) return;
    this.add(0.7, (ctx, px, age, radius) => {
      const rise = -radius - 14 - 22 * age;
      inPixels(ctx, px, ...at, () => write(ctx, Math.round(damage), 14, rise, alpha(GOLD, 2 - 2 * age), 16, false));
    });
  }

  /** The player has been hit. An arc says from where. */
  hurt(from) {
    this.sounds.play("hurt");
    this.game.hud.flash("hurt");
    if (!from) return;
    this.add(0.8, (ctx, px, age, radius) => {
      const [x, y] = this.game.focus();
      const angle = Math.atan2(from[1] - y, from[0] - x);
      ctx.beginPath();
      ctx.arc(x, y, (radius + 26) * px, angle - 0.45, angle + 0.45);
      stroke(ctx, alpha(WHITE, 1 - age), 4 * px);
    });
  }

  kill({ bot, other }, own) {
    const [at, side] = [this.placeOf(other), this.game.frames.sideOf(other)];
    if (bot === own) this.sounds.play("kill");
    if (!at) return;
    this.add(0.8, (ctx, px, age, radius) => paintBurst(ctx, px, at, side, age, radius));
    this.add(6, (ctx, px, age, radius) => {
      ctx.globalAlpha = Math.min(1, 3 - 3 * age);
      paintDead(ctx, px, { x: at[0], y: at[1], side }, radius);
      ctx.globalAlpha = 1;
    });
  }
}
