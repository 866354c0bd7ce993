// Draws the whole level small, with the bots that are known and the objective.
import { circle, fill, inPixels, newCanvas, stroke } from "../map/canvas.js";
import { teamShape } from "../map/markers.js";
import { GOLD, TEAMS, WHITE } from "../map/palette.js";

const MOST = [200, 150]; // pixels

export class Minimap {
  constructor(canvas, ground) {
    this.px = Math.max(...ground.size.map((side, axis) => side / MOST[axis]));
    this.density = Math.min(2, devicePixelRatio) / this.px;
    [canvas.width, canvas.height] = ground.size.map((side) => Math.ceil(side * this.density));
    canvas.style.width = `${ground.size[0] / this.px}px`;
    Object.assign(this, { ground, ctx: canvas.getContext("2d") });
    this.repaint();
  }

  repaint() {
    this.still = newCanvas(this.ctx.canvas.width, this.ctx.canvas.height);
    const ctx = this.still.getContext("2d");
    ctx.scale(this.density, this.density);
    this.ground.paint(ctx, this.px / 2, () => {});
  }

  paint(bots, me, objective) {
    const { ctx, px } = this;
    ctx.reset();
    ctx.drawImage(this.still, 0, 0);
    ctx.scale(this.density, this.density);
    if (objective) {
      circle(ctx, ...objective, 5 * px);
      stroke(ctx, GOLD, 2 * px);
    }
    for (const bot of bots) {
      inPixels(ctx, px, bot.x, bot.y, () => {
        teamShape(ctx, bot.side, bot === me ? 3.5 : 2.5);
        fill(ctx, bot === me ? WHITE : TEAMS[bot.side]);
      });
    }
  }
}
