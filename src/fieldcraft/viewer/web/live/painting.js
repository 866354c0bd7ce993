// Draws the live game with the map's own painters, and adds what only a player needs: the aim, and pointers.
import { clamp, spaced } from "../dom.js";
import { paintBot, paintGhost, paintRing } from "../map/bots.js";
import { circle, dashed, fill, inPixels, label, stroke, TAU, trace, write } from "../map/canvas.js";
import { paintLinks } from "../map/links.js";
import { paintBase, paintFlag, paintFlagStand, paintItem, paintZones, teamShape } from "../map/markers.js";
import { alpha, GOLD, MINT, TEAMS, VOID, WHITE } from "../map/palette.js";

const GHOST_SECONDS = 4;
const FOG = 0.38;
const SCENE_FOG = 0.2; // lower storeys are dark already
const LIGHT = "#a9bfe6";
const NAMED_METRES = 6; // an item this near has its name on it
const EDGE = 90; // pixels from the edge of the window to a pointer
const RIM = 20; // and to the mark of an enemy beyond it

export function paintStill(ctx, px, { ground, stage, isFogged }) {
  ground.paint(ctx, px, () => {});
  if (isFogged) {
    ctx.fillStyle = alpha(VOID, ground.storeys ? SCENE_FOG : FOG);
    ctx.fillRect(-1, -1, ground.size[0] + 2, ground.size[1] + 2);
  }
  paintLinks(ctx, px, ground);
  if (!stage.flag) return;
  ground.paintAt(ctx, stage.flag, () => paintFlagStand(ctx, px, stage.flag));
  stage.bases.forEach((base, side) => {
    ground.paintAt(ctx, base, () => paintBase(ctx, px, base, side, stage.settings.return_distance));
  });
}

export function paintGame(ctx, px, game) {
  const { stage, ground, frames, vision, bots, me } = game;
  const frame = frames.latest;
  const radius = Math.max(stage.target_radius / px, 6);
  if (game.isFogged) paintLight(ctx, game);
  if (frame) vision.paintCones(ctx, px, me ? [me] : bots.filter(({ side }) => side !== 1 - (frame.side ?? -1)), null);
  if (stage.zones.length) paintZones(ctx, px, stage.zones, stage.settings.zone_radius, frame?.hill ?? { left: 0 });
  stage.items.forEach(({ item, at }, k) => {
    ground.paintAt(ctx, at, () => paintItem(ctx, px, at, item, frame?.items[k] === false ? 0 : 1));
    const isNear = me && Math.hypot(at[0] - me.x, at[1] - me.y, 3 * (at.z - me.z)) < NAMED_METRES;
    if (isNear && frame.items[k]) label(ctx, px, ...at, spaced(item), WHITE, 22);
  });
  if (frame?.order && frame.order.kind !== "follow") paintOrder(ctx, px, frame.order);
  for (const ghost of frame ? frames.ghosts(bots, GHOST_SECONDS) : []) {
    ctx.globalAlpha = 1 - ghost.age / GHOST_SECONDS;
    paintGhost(ctx, px, ghost, radius);
    ctx.globalAlpha = 1;
  }
  if (me) paintAim(ctx, px, game, radius);
  game.effects.paint(ctx, px, radius);
  for (const bot of bots.toSorted((a, b) => b.depth.hidden - a.depth.hidden)) {
    paintBot(ctx, px, bot, radius, bot.health / stage.settings.max_health);
    const name = game.hud.personOf(bot.bot);
    if (name && bot !== me) label(ctx, px, bot.x, bot.y, name, TEAMS[bot.side], -radius - 11);
  }
  const carrier = bots.find(({ bot }) => bot === frame?.flag?.carrier);
  if (carrier) paintFlag(ctx, px, [carrier.x, carrier.y], radius);
  else if (stage.flag) paintFlag(ctx, px, frame?.flag.at ?? stage.flag);
  if (!me) return;
  paintPointer(ctx, px, game);
  for (const bot of bots) if (bot.side !== me.side) paintDistant(ctx, px, bot, game);
}

/** Lights what the side sees. Over fog that is part of the still picture, this costs less than a veil would. */
function paintLight(ctx, { bots, frames, vision, ground }) {
  ctx.beginPath();
  for (const bot of bots.filter(({ side }) => side === frames.latest.side)) {
    vision.cone(bot).forEach(([x, y], k) => {
      if (k) ctx.lineTo(x, y);
      else ctx.moveTo(x, y);
    });
  }
  ctx.fillStyle = alpha(LIGHT, ground.storeys ? 0.08 : 0.12);
  ctx.fill("nonzero");
}

/** A bot sees further than the window shows, so an enemy beyond it is marked on the rim, in its true direction. */
function paintDistant(ctx, px, bot, { me, view }) {
  const [left, top, right, bottom] = view.camera.box(-RIM);
  const [dx, dy] = [bot.x - me.x, bot.y - me.y];
  const share = Math.min(
    Math.abs(((dx > 0 ? right : left) - me.x) / dx),
    Math.abs(((dy > 0 ? bottom : top) - me.y) / dy),
  );
  if (Math.hypot(dx, dy) * (1 - share) < RIM * px) return;
  inPixels(ctx, px, me.x + share * dx, me.y + share * dy, () => {
    teamShape(ctx, bot.side, 6);
    stroke(ctx, VOID, 3);
    fill(ctx, TEAMS[bot.side]);
    ctx.rotate(Math.atan2(dy, dx));
    trace(ctx, [
      [10, -6],
      [16, 0],
      [10, 6],
    ]);
    stroke(ctx, TEAMS[bot.side], 2.5);
  });
}

function paintOrder(ctx, px, { kind, at }) {
  circle(ctx, ...at, 1.5);
  fill(ctx, alpha(MINT, 0.1));
  dashed(ctx, MINT, 1.5 * px, [5 * px, 4 * px]);
  label(ctx, px, ...at, kind, MINT, -1.5 / px - 9);
}

/** The line of fire, and round the bot the time until it can fire again. */
function paintAim(ctx, px, { me, line, avatar }, radius) {
  trace(ctx, [line.from, line.to]);
  dashed(ctx, line.mark?.isHit ? alpha(GOLD, 0.8) : alpha(WHITE, 0.25), px, [2 * px, 6 * px]);
  paintRing(ctx, px, me, radius - 2);
  if (avatar.reload <= 0) return;
  ctx.beginPath();
  ctx.arc(me.x, me.y, (radius + 6) * px, -TAU / 4, (avatar.reload / avatar.interval - 0.25) * TAU);
  stroke(ctx, GOLD, 2.5 * px);
}

/** An arrow at the edge of the window, towards an objective that is out of it. */
function paintPointer(ctx, px, game) {
  const { at, name } = game.objective();
  if (!at) return;
  const [left, top, right, bottom] = game.view.camera.box(-EDGE);
  const [x, y] = [clamp(at[0], left, right), clamp(at[1], top, bottom)];
  if (Math.hypot(at[0] - x, at[1] - y) < 0.7 * EDGE * px) return;
  inPixels(ctx, px, x, y, () => {
    write(ctx, `${name} ${Math.round(Math.hypot(at[0] - game.me.x, at[1] - game.me.y))} m`, 0, 22, GOLD, 12);
    ctx.rotate(Math.atan2(at[1] - y, at[0] - x));
    trace(ctx, [
      [12, 0],
      [-8, -9],
      [-3, 0],
      [-8, 9],
    ]);
    stroke(ctx, VOID, 3);
    fill(ctx, GOLD);
  });
}
