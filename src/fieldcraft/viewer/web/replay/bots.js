// Draws bots, their trails and their shots.

import { circle, dashed, fill, inPixels, stroke, TAU, trace, write } from "../map/canvas.js";
import { teamShape } from "../map/markers.js";
import { alpha, GOLD, TEAMS, VIOLET, VOID, WHITE } from "../map/palette.js";
import { recent } from "./recording.js";

// In ticks.
const TRAIL = 60;
const TRACER = 3;
const BURST = 8;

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

export function paintTrail(ctx, px, recording, bot, tick) {
  const points = [[bot.x, bot.y]];
  for (let t = tick; t >= 0 && t > tick - TRAIL && recording.isAlive(bot.bot, t); t--) {
    points.push(recording.position(bot.bot, t));
  }
  const part = TRAIL / 10;
  ctx.lineCap = "butt";
  for (let k = 0; k < points.length - 1; k += part) {
    trace(ctx, points.slice(k, k + part + 1));
    stroke(ctx, alpha(TEAMS[bot.side], 0.6 * (1 - k / TRAIL)), (2.6 - (1.4 * k) / TRAIL) * px);
  }
  ctx.lineCap = "round";
}

/** A thin, broken line that passes its target by. Which side it passes on is not part of the game. */
function paintMiss(ctx, px, { at: [x0, y0], tick, bot }, [x1, y1], colour, radius) {
  const step = ((radius + 3) * px) / (Math.hypot(x1 - x0, y1 - y0) || 1);
  const [dx, dy, side] = [(x1 - x0) * step, (y1 - y0) * step, ((tick >> 1) + bot) % 2 ? 1 : -1];
  trace(ctx, [
    [x0, y0],
    [x1 + dx - side * dy, y1 + dy + side * dx],
  ]);
  dashed(ctx, colour, 1.1 * px, [4 * px, 5 * px]);
}

export function paintShots(ctx, px, recording, time, radius) {
  for (const shot of recent(recording.shots, time, TRACER)) {
    const age = (time - shot.tick) / TRACER;
    const [[x0, y0], [x1, y1]] = [shot.at, recording.position(shot.other, shot.tick)];
    const colour = TEAMS[recording.sideOf(shot.bot)];
    if (shot.missed) {
      paintMiss(ctx, px, shot, [x1, y1], alpha(colour, 0.8 * (1 - age)), radius);
      continue;
    }
    trace(ctx, [
      [x0 + (x1 - x0) * age * age, y0 + (y1 - y0) * age * age],
      [x1, y1],
    ]);
    stroke(ctx, alpha(colour, 0.4 * (1 - age)), 5 * px);
    stroke(ctx, alpha(colour, 1 - age), 2 * px);
    stroke(ctx, alpha(WHITE, 0.9 - 1.5 * age), 0.9 * px);
    circle(ctx, x1, y1, (radius + 3 + 5 * age) * px);
    fill(ctx, alpha(WHITE, 0.35 * (1 - age)));
  }
  for (const kill of recent(recording.kills, time, BURST)) {
    const age = (time - kill.tick) / BURST;
    ctx.beginPath();
    ctx.arc(...recording.position(kill.other, kill.tick), (radius + 4 + 22 * Math.sqrt(age)) * px, 0, TAU);
    stroke(ctx, alpha(TEAMS[recording.sideOf(kill.other)], 1 - age), 2.5 * px);
  }
}
