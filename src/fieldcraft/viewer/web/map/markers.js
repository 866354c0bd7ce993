// Draws bases, the flag, zones and items.

import { circle, dashed, fill, inPixels, label, stroke, TAU, trace, write } from "./canvas.js";
import { alpha, GOLD, MINT, SIDES, TEAMS, VIOLET, VOID, WHITE } from "./palette.js";

/** A team's shape about the origin: red's is round and blue's is square. */
export function teamShape(ctx, side, radius) {
  ctx.beginPath();
  if (side === 0) circle(ctx, 0, 0, radius);
  else ctx.roundRect(-0.92 * radius, -0.92 * radius, 1.84 * radius, 1.84 * radius, 0.3 * radius);
}

export function paintBase(ctx, px, [x, y], side, reach, named = true) {
  const radius = Math.max(reach / px, named ? 9 : 5);
  inPixels(ctx, px, x, y, () => {
    circle(ctx, 0, 0, radius);
    fill(ctx, alpha(TEAMS[side], 0.16));
    stroke(ctx, alpha(TEAMS[side], 0.8), 1.5);
    teamShape(ctx, side, radius * 0.4);
    stroke(ctx, alpha(TEAMS[side], 0.55), 1.5);
  });
  if (named) label(ctx, px, x, y, `${SIDES[side]} base`, TEAMS[side], radius + 10);
}

export function paintFlagStand(ctx, px, [x, y]) {
  circle(ctx, x, y, Math.max(1, 7 * px));
  fill(ctx, alpha(GOLD, 0.08));
  dashed(ctx, alpha(GOLD, 0.6), px, [3 * px, 3 * px]);
}

/** `lift` raises the foot of the pole, in pixels. */
export function paintFlag(ctx, px, [x, y], lift = 0) {
  inPixels(ctx, px, x, y - lift * px, () => {
    ctx.beginPath();
    ctx.moveTo(0, 0);
    ctx.lineTo(0, -22);
    ctx.lineTo(15, -16.5);
    ctx.lineTo(0, -11);
    stroke(ctx, VOID, 4.5);
    fill(ctx, GOLD);
    stroke(ctx, GOLD, 2);
  });
}

/** `state` is "live", "next" or "idle". The name stands above the zone, clear of the bots in it. */
export function paintZone(ctx, px, [x, y], radius, name, colour, state) {
  circle(ctx, x, y, radius);
  fill(ctx, alpha(colour, { live: 0.24, next: 0.07, idle: 0.03 }[state]));
  if (state === "live") stroke(ctx, colour, 1.5 * px);
  else dashed(ctx, alpha(colour, state === "next" ? 0.85 : 0.3), 1.3 * px, [5 * px, 5 * px]);
  if (name)
    label(
      ctx,
      px,
      x,
      state === "idle" ? y : y - radius,
      name,
      alpha(colour, state === "idle" ? 0.5 : 1),
      state === "idle" ? 0 : -14,
    );
}

/** `holder` is the side that scores, if any does, and `left` the share of the live zone's time that remains. */
export function paintZones(ctx, px, centres, radius, { live, next, holder, left }) {
  const colour = TEAMS[holder] ?? GOLD;
  centres.forEach((centre, zone) => {
    if (zone === live) paintZone(ctx, px, centre, radius, `zone ${zone + 1}`, colour, "live");
    else if (zone === next) paintZone(ctx, px, centre, radius, `next: ${zone + 1}`, GOLD, "next");
    else paintZone(ctx, px, centre, radius, zone + 1, WHITE, "idle");
  });
  if (left <= 0) return;
  ctx.beginPath();
  ctx.arc(...centres[live], radius + 4 * px, -TAU / 4, (left - 0.25) * TAU);
  stroke(ctx, colour, 3 * px);
}

const ITEMS = { health: [MINT, "+"], adrenaline: [VIOLET, "»"], ammunition: ["#c9c2a0", "≡"] };

/** `ready` is 1 for an item that is there, and otherwise how much of its wait is over. */
export function paintItem(ctx, px, [x, y], item, ready = 1) {
  const [colour, sign] = Object.hasOwn(ITEMS, item)
    ? ITEMS[item]
    : [WHITE, item.replace("railgun", "G").slice(0, 1).toUpperCase()];
  const radius = Math.min(11, Math.max(5.5, 0.8 / px));
  inPixels(ctx, px, x, y, () => {
    if (ready < 1) {
      ctx.beginPath();
      ctx.arc(0, 0, radius - 1, -Math.PI / 2, (2 * ready - 0.5) * Math.PI);
      stroke(ctx, alpha(colour, 0.45), 1.5);
    } else {
      const corner = (k) => [Math.sin((k * Math.PI) / 3) * (radius + 1), Math.cos((k * Math.PI) / 3) * (radius + 1)];
      trace(ctx, [0, 1, 2, 3, 4, 5, 6].map(corner));
      fill(ctx, alpha(VOID, 0.8));
      stroke(ctx, colour, 1.2);
    }
    write(ctx, sign, 0, 0.5, alpha(colour, ready < 1 ? 0.4 : 1), radius * (ready < 1 ? 1 : 1.3), false);
  });
}
