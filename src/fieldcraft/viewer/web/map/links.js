// Draws links: a ring where one starts, and a bowed arrow to where it leads. Drops are many, so each is only a chevron.

import { circle, dashed, fill, inPixels, stroke, trace, write } from "./canvas.js";
import { alpha, LINK, VOID } from "./palette.js";

const SIGNS = { teleporter: "T", pad: "P", lift: "L", ladder: "H", jump: "J" };
const BOW = 0.12; // of the distance between the ends
const LEAST_SIGNED = 60; // pixels along a jump

function arrowhead(ctx, px, [x, y], [fromX, fromY], colour, size) {
  inPixels(ctx, px, x, y, () => {
    ctx.rotate(Math.atan2(y - fromY, x - fromX));
    trace(ctx, [
      [-size, -0.7 * size],
      [0, 0],
      [-size, 0.7 * size],
    ]);
    stroke(ctx, colour, 1.4);
  });
}

function paintLink(ctx, px, { start, end, kind, two_way }) {
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  if (kind === "drop") return arrowhead(ctx, px, end, start, alpha(LINK, 0.6), Math.min(5, 0.35 / px));
  const bend = [start[0] + dx / 2 + BOW * dy, start[1] + dy / 2 - BOW * dx];
  ctx.beginPath();
  ctx.moveTo(...start);
  ctx.quadraticCurveTo(...bend, ...end);
  const isFar = kind === "teleporter";
  dashed(ctx, alpha(LINK, isFar ? 0.4 : 0.65), 1.2 * px, isFar ? [px, 5 * px] : [5 * px, 3 * px]);
  arrowhead(ctx, px, end, bend, LINK, 5);
  if (two_way) arrowhead(ctx, px, start, bend, LINK, 5);
  if (kind === "jump" && Math.hypot(dx, dy) < LEAST_SIGNED * px) return;
  inPixels(ctx, px, ...start, () => {
    circle(ctx, 0, 0, 6.5);
    fill(ctx, alpha(VOID, 0.75));
    stroke(ctx, LINK, 1.3);
    write(ctx, Object.hasOwn(SIGNS, kind) ? SIGNS[kind] : kind[0].toUpperCase(), 0, 0.5, LINK, 8.5, false);
  });
}

export function paintLinks(ctx, px, ground) {
  for (const link of ground.links) {
    const [start, end] = [link.start, link.end].map((point) => ground.depthOf(point));
    if (link.kind === "drop" && (start.hidden || start.rise)) continue;
    ctx.globalAlpha = start.hidden ? (end.hidden ? 0.15 : 0.45) : 1;
    paintLink(ctx, px, link);
  }
  ctx.globalAlpha = 1;
}

/** The layer, with a legend of the kinds that there are. */
export function linkLayer({ links }) {
  const kinds = new Set(links.map(({ kind }) => kind));
  const signs = Object.entries({ ...SIGNS, drop: "›" }).filter(([kind]) => kinds.has(kind));
  const legend = [[LINK, signs.map(([kind, sign]) => `${sign} ${kind}`).join(" · ") || "link"]];
  return { id: "links", name: "Links", key: "j", about: "Jumps, drops, lifts and teleporters", legend };
}
