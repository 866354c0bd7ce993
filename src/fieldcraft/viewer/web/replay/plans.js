// Shows the plan that each team follows, and how each of its plans scored when it last looked ahead.
import { byId, el, percent, spaced, styled } from "../dom.js";
import { SIDES } from "../map/palette.js";

export class PlanPanel {
  constructor(recording, player) {
    Object.assign(this, { recording, player });
  }

  update() {
    const { recording } = this;
    const { tick, viewpoint } = this.player;
    const sides = [0, 1].filter((side) => recording.teams[side].plans.length && viewpoint !== 1 - side);
    byId("plans").hidden = !sides.length;
    byId("plans").replaceChildren(...sides.map((side) => this.team(side, recording.planAt(side, tick))));
  }

  team(side, { plan, choice }) {
    const { recording } = this;
    const scores = choice?.scores ?? [];
    const [least, most] = [Math.min(...scores), Math.max(...scores)];
    const rows = recording.teams[side].plans.flatMap((name, k) => [
      el(k === plan ? "b.chosen" : "span.muted", spaced(name)),
      el(
        "span.bar",
        k in scores && styled(el("i"), { width: percent(0.1 + (0.9 * (scores[k] - least)) / (most - least || 1)) }),
      ),
      el("span.muted", scores[k]?.toFixed(2), { title: "Its mean score in the simulated futures" }),
    ]);
    const when = choice ? `looked ahead at ${recording.clock(choice.tick)}` : "has not looked ahead";
    return el(`div.${SIDES[side]}`, el("h2.eyebrow", `${SIDES[side]}'s plan`, el("span", when)), el("div.plan", rows));
  }
}
