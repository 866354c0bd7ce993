// Looks up and draws what a bot means to do: its decision, target, route and picked position.

import { circle, dashed, fill, inPixels, label, stroke, TAU, trace } from "../map/canvas.js";
import { alpha, GOLD, MINT, TEAMS, VOID, WHITE } from "../map/palette.js";
import { ShortestPath } from "../map/shortest.js";

export class Intents {
  constructor(recording, walking) {
    Object.assign(this, { recording, walking });
  }

  of(bot, tick) {
    const { recording } = this;
    const decision = recording.decisionAt(bot, tick);
    const onRoute = recording.value("behaviour", bot, tick) >= 0 && !recording.value("footwork", bot, tick);
    const route = onRoute ? recording.current(recording.routes, bot, tick) : undefined;
    const pick = recording.current(recording.picks, bot, tick);
    return {
      decision,
      rule: recording.ruleOf(decision),
      route,
      pick: pick?.tick === decision?.tick ? pick : undefined,
    };
  }

  /** The shortest way between the ends of a route, or null. */
  shortest(route) {
    this.finder ??= new ShortestPath(this.walking());
    if (!("shortest" in route)) route.shortest = this.finder.between(route.parts[0], route.parts.at(-1));
    return route.shortest;
  }

  paintRoute(ctx, px, { bot, side }, tick) {
    const { route } = this.of(bot, tick);
    if (!route?.count) return;
    trace(ctx, route.parts);
    dashed(ctx, alpha(TEAMS[side], 0.75), 1.5 * px, [px, 4 * px]);
    circle(ctx, ...route.parts.at(-1), 2.5 * px);
    fill(ctx, TEAMS[side]);
  }

  paintSelected(ctx, px, bots, selected, tick, radius) {
    const bot = bots[selected];
    const { decision, route, pick } = this.of(selected, tick);
    if (route?.count) {
      trace(ctx, route.parts);
      stroke(ctx, alpha(VOID, 0.6), 6 * px);
      stroke(ctx, TEAMS[bot.side], 3.5 * px);
      trace(ctx, this.shortest(route) ?? []);
      dashed(ctx, WHITE, 1.4 * px, [5 * px, 6 * px]);
      circle(ctx, ...route.parts.at(-1), 4 * px);
      fill(ctx, VOID);
      stroke(ctx, TEAMS[bot.side], 2 * px);
    }
    if (pick) {
      circle(ctx, ...pick.at, (radius + 3) * px);
      fill(ctx, alpha(MINT, 0.2));
      stroke(ctx, MINT, 1.5 * px);
      label(ctx, px, ...pick.at, "picked", MINT, -radius - 12);
    }
    const target = bots[decision?.other];
    if (target?.alive && target.shown) {
      inPixels(ctx, px, target.x, target.y, () => {
        for (let angle = 0; angle < TAU; angle += TAU / 4) {
          ctx.beginPath();
          ctx.arc(0, 0, radius + 9, angle + 0.35, angle + TAU / 4 - 0.35);
          stroke(ctx, GOLD, 2);
        }
      });
    }
    circle(ctx, bot.x, bot.y, (radius + 8) * px);
    fill(ctx, alpha(WHITE, 0.14));
    stroke(ctx, WHITE, 1.5 * px);
  }
}
