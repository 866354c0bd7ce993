// Draws what has just happened in a recording: trails, shots and kills.

import { paintBurst, paintImpact, paintMiss, paintSlope, paintTracer } from "../map/bots.js";
import { stroke, trace } from "../map/canvas.js";
import { alpha, TEAMS } from "../map/palette.js";
import { recent } from "./recording.js";

// In ticks.
const TRAIL = 60;
export const TRACER = 3;
const BURST = 8;

export function paintTrail(ctx, px, recording, bot, tick) {
  const points = [[bot.x, bot.y]];
  for (let t = tick; t >= 0 && t > tick - TRAIL && recording.isAlive(bot.bot, t); t--) {
    if (t < tick && recording.teleports(bot.bot, t)) break;
    points.push(recording.position(bot.bot, t));
  }
  const part = TRAIL / 10;
  ctx.lineCap = "butt";
  for (let k = 0; k < points.length - 1; k += part) {
    trace(ctx, points.slice(k, k + part + 1));
    const strength = recording.ground.depthOf(points[k + 1]).hidden ? 0.25 : 0.6;
    stroke(ctx, alpha(TEAMS[bot.side], strength * (1 - k / TRAIL)), (2.6 - (1.4 * k) / TRAIL) * px);
  }
  ctx.lineCap = "round";
}

export function paintShots(ctx, px, recording, vision, time, radius) {
  const written = [];
  for (const { tick, bot, other, at: stood, missed } of recent(recording.shots, time, TRACER)) {
    const [age, side] = [(time - tick) / TRACER, recording.sideOf(bot)];
    const at = recording.crossing(bot, tick) ? recording.position(bot, tick) : stood;
    if (other >= 0) paintSlope(ctx, px, at, recording.position(other, tick), side, age, radius, written);
    if (other < 0) {
      const { heading, weapon } = recording.botAt(bot, tick);
      const end = vision.shotEnd(at, heading, weapon?.range ?? recording.settings.shoot_range);
      paintMiss(ctx, px, at, end, side, age, radius, 0);
    } else if (missed) {
      const sign = ((tick >> 1) + bot) % 2 ? 1 : -1; // which side it passes on is not recorded
      paintMiss(ctx, px, at, recording.position(other, tick), side, age, radius, sign);
    } else {
      paintTracer(ctx, px, at, recording.position(other, tick), side, age);
      paintImpact(ctx, px, recording.position(other, tick), age, radius);
    }
  }
  for (const { tick, other } of recent(recording.kills, time, BURST)) {
    paintBurst(ctx, px, recording.position(other, tick), recording.sideOf(other), (time - tick) / BURST, radius);
  }
}
