// Draws bots, their shots and their noises. An `age` runs from 0 to 1 while the effect lasts.

import { circle, dashed, fill, inPixels, stroke, trace, write } from "./canvas.js";
import { teamShape } from "./markers.js";
import { alpha, GOLD, TEAMS, VIOLET, VOID, WHITE } from "./palette.js";

function cross(ctx, size) {
  ctx.beginPath();
  for (const sign of [1, -1]) {
    ctx.moveTo(-size, -size * sign);
    ctx.lineTo(size, size * sign);
  }
}

export function paintDead(ctx, px, { x, y, side }, radius) {
  inPixels(ctx, px, x, y, () => {
    cross(ctx, radius * 0.55);
    stroke(ctx, alpha(VOID, 0.6), 4.5);
    stroke(ctx, alpha(TEAMS[side], 0.7), 2);
  });
}

/** `radius` is in pixels; `share` is its health, where 1 is what it starts with. */
export function paintBot(ctx, px, bot, radius, share) {
  const colour = TEAMS[bot.side];
  inPixels(ctx, px, bot.x, bot.y, () => {
    if (bot.boosted) {
      circle(ctx, 0, 0, radius + 6);
      fill(ctx, alpha(VIOLET, 0.45));
    }
    ctx.rotate(bot.heading);
    ctx.beginPath();
    ctx.moveTo(radius * 0.4, -radius * 0.7);
    ctx.lineTo(radius * 1.9, 0);
    ctx.lineTo(radius * 0.4, radius * 0.7);
    stroke(ctx, VOID, 2.5);
    fill(ctx, WHITE);
    ctx.rotate(-bot.heading);
    teamShape(ctx, bot.side, radius);
    stroke(ctx, VOID, 3);
    fill(ctx, colour);
    if (radius >= 6) write(ctx, bot.bot, 0, radius * 0.08, VOID, radius * (bot.bot > 9 ? 1.05 : 1.4), false);

    if (share === 1 && radius < 9) return; // in a throng, bars that say nothing hide those that do
    const [left, top, width] = [-radius - 2, radius + 4, 2 * radius + 4];
    ctx.fillStyle = VOID;
    ctx.fillRect(left - 1, top - 1, width + 2, 4.5);
    ctx.fillStyle = share < 0.35 ? GOLD : colour;
    ctx.fillRect(left, top, width * Math.min(1, share), 2.5);
    ctx.fillStyle = WHITE;
    if (share > 1) ctx.fillRect(left, top, width * Math.min(1, share - 1), 2.5);
  });
}

/** Marks the selected bot. */
export function paintRing(ctx, px, { x, y }, radius) {
  circle(ctx, x, y, (radius + 8) * px);
  fill(ctx, alpha(WHITE, 0.14));
  stroke(ctx, WHITE, 1.5 * px);
}

/** Where a team last knew an enemy to be. */
export function paintGhost(ctx, px, { x, y, side, bot, age }, radius) {
  inPixels(ctx, px, x, y, () => {
    teamShape(ctx, side, radius);
    fill(ctx, alpha(VOID, 0.6));
    dashed(ctx, TEAMS[side], 1.3, [2, 3]);
    write(ctx, bot, 0, 0.5, TEAMS[side], radius * 1.2, false);
    write(ctx, `${age.toFixed(age < 10 ? 1 : 0)} s ago`, 0, radius + 9, TEAMS[side], 10);
  });
}

/** A thin, broken line that passes its target by, on the side `sign`. With a sign of 0 it ends at the point. */
export function paintMiss(ctx, px, [x0, y0], [x1, y1], side, age, radius, sign) {
  const step = (Math.abs(sign) * (radius + 3) * px) / (Math.hypot(x1 - x0, y1 - y0) || 1);
  const [dx, dy] = [(x1 - x0) * step, (y1 - y0) * step];
  trace(ctx, [
    [x0, y0],
    [x1 + dx - sign * dy, y1 + dy + sign * dx],
  ]);
  dashed(ctx, alpha(TEAMS[side], 0.8 * (1 - age)), 1.1 * px, [4 * px, 5 * px]);
}

export function paintTracer(ctx, px, [x0, y0], [x1, y1], side, age) {
  trace(ctx, [
    [x0 + (x1 - x0) * age * age, y0 + (y1 - y0) * age * age],
    [x1, y1],
  ]);
  stroke(ctx, alpha(TEAMS[side], 0.4 * (1 - age)), 5 * px);
  stroke(ctx, alpha(TEAMS[side], 1 - age), 2 * px);
  stroke(ctx, alpha(WHITE, 0.9 - 1.5 * age), 0.9 * px);
}

export function paintImpact(ctx, px, at, age, radius) {
  circle(ctx, ...at, (radius + 3 + 5 * age) * px);
  fill(ctx, alpha(WHITE, 0.35 * (1 - age)));
}

/** Where a bot of this side has died. */
export function paintBurst(ctx, px, at, side, age, radius) {
  circle(ctx, ...at, (radius + 4 + 22 * Math.sqrt(age)) * px);
  stroke(ctx, alpha(TEAMS[side], 1 - age), 2.5 * px);
}

/** Where a noise was heard. */
export function paintRipple(ctx, px, at, age) {
  circle(ctx, ...at, (10 + 18 * age) * px);
  stroke(ctx, alpha(WHITE, 0.45 * (1 - age)), 1.2 * px);
}
