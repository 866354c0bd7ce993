// Draws a scene from the side, in a corner of the map, where bots that are over each other in plan stand apart.
import { clamp } from "../dom.js";
import { circle, dashed, fill, stroke, trace, write } from "../map/canvas.js";
import { teamShape } from "../map/markers.js";
import { alpha, RIM, TEAMS, VOID, WHITE } from "../map/palette.js";
import { recent } from "./recording.js";
import { TRACER } from "./trails.js";

// In pixels.
const WIDTH = 260;
const HEIGHTS = [36, 150];
const MARGIN = 10;
const PADDING = 14;
const RADIUS = 5.5;

export const SIDE_VIEW = {
  id: "side",
  name: "Side view",
  key: "y",
  about: "The bots' heights, seen from the bottom of the map",
};

/** `bots` are those that the map shows. Across, it spans as much of the level as the map does. */
export function paintSideView(ctx, { camera, ratio }, recording, bots, { time, selected }) {
  const { storeys, size } = recording.ground;
  const [seenLeft, , seenRight] = camera.box(0);
  const [left, right] = [Math.max(0, seenLeft), Math.min(size[0], seenRight)];
  if (left >= right) return;
  const width = Math.min(WIDTH, 0.4 * camera.width);
  const height = clamp((width * (storeys.highest - storeys.lowest)) / (right - left), ...HEIGHTS);
  const across = (x) => PADDING + (width * (x - left)) / (right - left);
  const up = (z) => PADDING + 2 * RADIUS + height * (1 - clamp(storeys.share(z), 0, 1.05));
  const body = (x, z) => [across(x), up(z) - RADIUS];

  ctx.save();
  ctx.setTransform(ratio, 0, 0, ratio, MARGIN * ratio, MARGIN * ratio);
  ctx.beginPath();
  ctx.roundRect(0, 0, width + 2 * PADDING, height + 2 * RADIUS + 1.6 * PADDING, 6);
  fill(ctx, "#141a24f0");
  stroke(ctx, "#2a3447", 1);
  ctx.clip();
  ctx.beginPath();
  for (const { z, spans } of storeys.bands) {
    for (const [from, to] of spans) ctx.rect(across(from), up(z), across(to) - across(from), 1.5);
  }
  ctx.fillStyle = alpha(RIM, 0.5);
  ctx.fill();
  for (const { tick, bot, other, missed } of recent(recording.shots, time, TRACER)) {
    if (other < 0) continue;
    const ends = [bot, other].map((one) => recording.position(one, tick));
    trace(
      ctx,
      ends.map((end) => body(end[0], end.z)),
    );
    const colour = alpha(TEAMS[recording.sideOf(bot)], 1 - (time - tick) / TRACER);
    dashed(ctx, colour, missed ? 0.8 : 1.6, missed ? [3, 4] : []);
  }
  for (const { x, z, bot, side } of bots) {
    ctx.save();
    ctx.translate(...body(x, z));
    if (bot === selected) {
      circle(ctx, 0, 0, RADIUS + 3);
      stroke(ctx, WHITE, 1.2);
    }
    teamShape(ctx, side, RADIUS);
    stroke(ctx, VOID, 2);
    fill(ctx, TEAMS[side]);
    write(ctx, bot, 0, 0.5, VOID, bot > 9 ? 6.5 : 8.5, false);
    ctx.restore();
  }
  ctx.restore();
}
