// Draws bots, their shots and their noises. An `age` runs from 0 to 1 while the effect lasts.

import { circle, dashed, fill, inPixels, stroke, trace, write } from "./canvas.js";
import { teamShape } from "./markers.js";
import { alpha, GOLD, LINK, LOW_WALL, TEAMS, VIOLET, VOID, WHITE } from "./palette.js";

const STEEP = 1.5; // metres between the heights of a shot's ends, beyond which that is shown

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

/** A triangle beside a bot that is on a higher or a lower storey than the one shown. */
function paintRise(ctx, rise, radius, colour) {
  const [x, tip] = [radius + 6, -4 * Math.sign(rise)];
  trace(ctx, [
    [x - 4, -radius - tip],
    [x + 4, -radius - tip],
    [x, -radius + tip],
  ]);
  ctx.closePath();
  stroke(ctx, VOID, 3);
  fill(ctx, colour);
}

/**
 * `size` is its radius in pixels; `share` is its health, where 1 is what it starts with. A bot may be `crouching` or
 * `crossing` a link, and is hollow if its `depth`, from `Ground.depth`, says that it is hidden.
 */
export function paintBot(ctx, px, bot, size, share) {
  const colour = TEAMS[bot.side];
  const { rise, hidden } = bot.depth ?? {};
  const radius = size * (bot.crouching ? 0.8 : 1);
  inPixels(ctx, px, bot.x, bot.y, () => {
    if (bot.crossing) {
      circle(ctx, 0, 0, radius + 5);
      dashed(ctx, LINK, 2, [3, 3.5]);
    }
    if (bot.crouching) {
      teamShape(ctx, bot.side, radius + 3.5);
      stroke(ctx, VOID, 4);
      stroke(ctx, LOW_WALL, 2);
    }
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
    fill(ctx, hidden ? alpha(WHITE, 0.5) : WHITE);
    ctx.rotate(-bot.heading);
    teamShape(ctx, bot.side, radius);
    stroke(ctx, VOID, 3);
    fill(ctx, hidden ? VOID : colour);
    if (hidden) stroke(ctx, colour, 1.5);
    if (size >= 6) {
      write(ctx, bot.bot, 0, radius * 0.08, hidden ? colour : VOID, radius * (bot.bot > 9 ? 1.05 : 1.4), false);
    }
    if (rise) paintRise(ctx, rise, radius, colour);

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

/**
 * A shot between heights is a wedge that is wide at its high end. It says how far it climbs or falls, unless that
 * would run into the places that are `written` already.
 */
export function paintSlope(ctx, px, from, to, side, age, radius, written) {
  const [rise, length] = [to.z - from.z, Math.hypot(to[0] - from[0], to[1] - from[1])];
  if (!(Math.abs(rise) > STEEP)) return;
  const [high, low] = rise > 0 ? [to, from] : [from, to];
  const step = (0.8 * radius * px) / (length || 1);
  const [dx, dy] = [(high[1] - low[1]) * step, (low[0] - high[0]) * step];
  trace(ctx, [low, [high[0] + dx, high[1] + dy], [high[0] - dx, high[1] - dy]]);
  fill(ctx, alpha(TEAMS[side], 0.35 * (1 - age)));
  const text = `${rise > 0 ? "▲" : "▼"} ${Math.round(Math.abs(rise))} m`;
  const [x, y] = [0, 1].map((axis) => 0.7 * from[axis] + 0.3 * to[axis]);
  if (length < 110 * px || written.some(([u, v]) => Math.abs(u - x) < 50 * px && Math.abs(v - y) < 16 * px)) return;
  written.push([x, y]);
  inPixels(ctx, px, x, y, () => write(ctx, text, 0, -10, TEAMS[side], 10));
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
