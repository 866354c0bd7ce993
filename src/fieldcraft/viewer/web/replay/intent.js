// Looks up and draws what a bot means to do: its decision, target, route and picked position.

import { circle, dashed, fill, inPixels, label, stroke, TAU, trace } from "../map/canvas.js";
import { alpha, GOLD, MINT, TEAMS, VOID, WHITE } from "../map/palette.js";
import { ShortestPath } from "../map/shortest.js";
import { latest } from "./recording.js";

const STEPS_AHEAD = 30; // ticks of footwork that are drawn

export class Intents {
  constructor(recording, walking) {
    Object.assign(this, { recording, walking });
  }

  of(bot, tick) {
    const { recording } = this;
    const decision = recording.decisionAt(bot, tick);
    const hasOrder = recording.value("behaviour", bot, tick) >= 0;
    const route = hasOrder ? recording.current(recording.routes, bot, tick) : undefined;
    const pick = recording.current(recording.picks, bot, tick);
    return {
      decision,
      rule: recording.ruleOf(decision),
      route,
      footwork: this.footwork(bot, tick),
      pick: pick?.tick === decision?.tick ? pick : undefined,
    };
  }

  /** The run of ticks round `tick` in which footwork picks the bot's steps, and its latest shot in that run. */
  footwork(bot, tick) {
    const { recording } = this;
    const isOn = (t) =>
      t >= 0 && t <= recording.ticks && recording.isAlive(bot, t) && recording.value("footwork", bot, t);
    if (!isOn(tick)) return undefined;
    let [first, last] = [tick, tick];
    while (isOn(first - 1)) first--;
    while (last < tick + STEPS_AHEAD && isOn(last + 1)) last++;
    const shot = latest(recording.shotsBy[bot], tick);
    return { first, last, shot: shot?.tick >= first ? shot : undefined };
  }

  paintSteps(ctx, px, bot, tick, { last }, width) {
    const steps = Array.from({ length: last - tick }, (_, k) => this.recording.position(bot.bot, tick + k + 1));
    trace(ctx, [[bot.x, bot.y], ...steps]);
    stroke(ctx, alpha(VOID, 0.6), (width + 2) * px);
    stroke(ctx, GOLD, width * px);
  }

  /** The shortest way between the ends of a route, or null. It is found only where all ways are walks in one plane. */
  shortest(route) {
    if (this.recording.ground.storeys || this.recording.ground.links.length) return null;
    this.finder ??= new ShortestPath(this.walking());
    if (!("shortest" in route)) route.shortest = this.finder.between(route.parts[0], route.parts.at(-1));
    return route.shortest;
  }

  paintRoute(ctx, px, body, tick) {
    const { bot, side } = body;
    const { route, footwork } = this.of(bot, tick);
    if (footwork) return this.paintSteps(ctx, px, body, tick, footwork, 1.5);
    if (!route?.count) return;
    trace(ctx, route.parts);
    dashed(ctx, alpha(TEAMS[side], 0.75), 1.5 * px, [px, 4 * px]);
    circle(ctx, ...route.parts.at(-1), 2.5 * px);
    fill(ctx, TEAMS[side]);
  }

  paintSelected(ctx, px, bots, selected, tick, radius) {
    const bot = bots[selected];
    const { decision, route, pick, footwork } = this.of(selected, tick);
    if (footwork) {
      trace(ctx, route?.parts ?? []);
      stroke(ctx, alpha(TEAMS[bot.side], 0.35), 3.5 * px);
      this.paintSteps(ctx, px, bot, tick, footwork, 2.5);
    } else if (route?.count) {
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
    const target = bots[footwork?.shot?.other ?? decision?.other];
    if (target?.alive && target.shown) {
      inPixels(ctx, px, target.x, target.y, () => {
        for (let angle = 0; angle < TAU; angle += TAU / 4) {
          ctx.beginPath();
          ctx.arc(0, 0, radius + 9, angle + 0.35, angle + TAU / 4 - 0.35);
          stroke(ctx, GOLD, 2);
        }
      });
    }
  }
}
