// Draws view cones, fields of fire and the fog of war, all of them cut by walls.

import { fill, newCanvas, stroke, trace } from "./canvas.js";
import { alpha, TEAMS, WHITE } from "./palette.js";
import { viewCone } from "./sight.js";
import { Walls } from "./walls.js";

function fading(ctx, { x, y }, colour, range, near, far) {
  const gradient = ctx.createRadialGradient(x, y, 0, x, y, range);
  gradient.addColorStop(0, alpha(colour, near));
  gradient.addColorStop(1, alpha(colour, far));
  return gradient;
}

export class Vision {
  /** `obstacles` is a flat level's seeing mesh, or a scene's `Walls`. */
  constructor(obstacles, settings) {
    Object.assign(this, { obstacles, settings });
    this.veil = newCanvas(1, 1).getContext("2d");
  }

  outline({ x, y, z, crouching }, ...cone) {
    const { obstacles } = this;
    const { eye_height = 1.6, crouch_height = 0.9 } = this.settings;
    if (obstacles instanceof Walls)
      return obstacles.viewCone(x, y, z + (crouching ? crouch_height : eye_height), ...cone);
    return viewCone(obstacles, x, y, ...cone);
  }

  /** Kept on the bot, which lasts for one frame. */
  cone(bot) {
    const { sight_range, view_angle } = this.settings;
    bot.cone ??= this.outline(bot, sight_range, bot.heading, (view_angle * Math.PI) / 180);
    return bot.cone;
  }

  /** Where a shot from a point meets a wall, or else the end of its range. */
  shotEnd(from, heading, range) {
    const [x, y] = from;
    return this.outline({ x, y, z: from.z }, range, heading, 1e-4).at(-1) ?? [x, y];
  }

  /** `plain` cones have no colour, which is then left to mean threat. */
  paintCones(ctx, px, bots, selected, plain) {
    const strength = Math.min(1, Math.sqrt(10 / bots.length));
    for (const bot of bots) {
      const chosen = bot.bot === selected;
      const near = chosen ? 0.3 : (selected === null ? 0.17 : 0.07) * strength;
      trace(ctx, this.cone(bot));
      const colour = plain ? WHITE : TEAMS[bot.side];
      fill(ctx, fading(ctx, bot, colour, this.settings.sight_range, plain ? near / 3 : near, near / 8));
      ctx.closePath();
      if (chosen) stroke(ctx, alpha(colour, 0.5), px);
    }
  }

  /** The ground that each bot could hit if it turned. It fades as a shot's worth does. */
  paintThreat(ctx, px, bots) {
    const { accuracy_falloff = 0, damage_falloff = 0.5 } = this.settings;
    const worthAtRange = accuracy_falloff ? 0 : 1 - damage_falloff;
    for (const bot of bots) {
      const range = bot.weapon?.range ?? this.settings.shoot_range;
      trace(ctx, this.outline(bot, range));
      fill(ctx, fading(ctx, bot, TEAMS[bot.side], range, 0.24, 0.24 * worthAtRange));
      stroke(ctx, alpha(TEAMS[bot.side], 0.25), px);
    }
  }

  /** Darkens all that none of `bots` sees. */
  paintFog(ctx, bots) {
    const { veil } = this;
    const { width, height } = ctx.canvas;
    if (veil.canvas.width !== width || veil.canvas.height !== height) Object.assign(veil.canvas, { width, height });
    veil.reset();
    veil.fillStyle = "#0b0e1490";
    veil.fillRect(0, 0, width, height);
    veil.setTransform(ctx.getTransform());
    veil.globalCompositeOperation = "destination-out";
    for (const bot of bots) {
      trace(veil, this.cone(bot));
      fill(veil, "#000");
    }
    ctx.save();
    ctx.resetTransform();
    ctx.drawImage(veil.canvas, 0, 0);
    ctx.restore();
  }
}
