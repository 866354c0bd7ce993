// The inspector says why the selected bot does what it does.
import { byId, el, percent, setText, spaced, styled } from "../dom.js";
import { SIDES } from "../map/palette.js";
import { lengthOf } from "../map/shortest.js";
import { countBy, latest } from "./recording.js";
import { BEHAVIOUR_COLOURS, botName } from "./words.js";

const HISTORY = 3;

function facts(pairs) {
  const entries = pairs.filter(Boolean).flatMap(([name, ...value]) => [el("dt", name), el("dd", value)]);
  return el("dl", entries);
}

function tag(behaviour) {
  return styled(el("span.tag", behaviour), { color: BEHAVIOUR_COLOURS[behaviour] ?? "" });
}

export class Inspector {
  constructor(recording, player, { intents, beliefs }) {
    Object.assign(this, { recording, player, intents, beliefs, selected: null });
    this.name = el("h2");
    this.vitals = el("p.muted");
    this.body = el("div.why");
    const onclick = () => player.set({ following: !player.following });
    this.follow = el("button.chip", "Follow", { id: "follow", title: "Keep it in the middle (F)", onclick });
    const close = el("button.chip", "×", {
      ariaLabel: "Close",
      title: "Close (Esc)",
      onclick: () => player.select(null),
    });
    this.head = el("div.head", this.name, this.follow, close);
    byId("inspector").append(this.head, this.vitals, this.body);
  }

  update() {
    const { recording, player } = this;
    const { selected, tick, following } = player;
    const isNew = selected !== this.selected;
    this.selected = selected;
    byId("inspector").hidden = selected === null;
    if (selected === null) return;
    const bot = recording.botAt(selected, tick);
    byId("inspector").className = SIDES[bot.side];
    setText(this.name, recording.nameOf(selected));
    setText(this.vitals, this.vitalsOf(bot, tick).filter(Boolean).join(" · "));
    this.follow.ariaPressed = following;
    // The body is replaced only when it would differ, so that its buttons last long enough to be clicked.
    const parts = player.isOurs(selected) ? this.inside(bot, tick) : this.outside(bot, tick);
    const body = el("div.why", parts);
    if (isNew || !body.isEqualNode(this.body)) {
      this.body.replaceWith(body);
      this.body = body;
    }
    if (isNew) this.head.scrollIntoView({ block: "nearest" }); // on a phone the panel may be off the screen
  }

  vitalsOf({ bot, alive, health, weapon, boosted, known, z, crouching, crossing }, tick) {
    const { recording, player } = this;
    const value = (column) => recording.value(column, bot, tick);
    if (!alive) return [recording.mode === "squad" ? "not in the game" : "dead"];
    if (!player.isShown(bot)) return [`hidden from ${SIDES[player.viewpoint]}`];
    const { storeys } = recording.ground;
    const body = [
      `${Math.ceil(health)} health`,
      storeys && `storey ${storeys.of(z)}, ${(z - storeys.floors[0]).toFixed(1)} m`,
      crouching && "crouching",
      crossing && `on a ${crossing}`,
    ];
    if (!player.isOurs(bot)) return [...body, weapon?.name, boosted && "boosted"];
    return [
      ...body,
      weapon && (value("rounds") > 0 ? `${weapon.name} (${value("rounds")})` : weapon.name),
      boosted ? "boosted" : value("adrenaline") > 0 && `${Math.floor(value("adrenaline"))} adrenaline`,
      value("footwork") > 0 && "on its footwork",
      player.viewpoint === null &&
        recording.hasBrain(1 - recording.sideOf(bot)) &&
        (known ? "known to the enemy" : "unseen"),
    ];
  }

  /** All that was recorded of a bot. */
  inside(bot, tick) {
    const intent = this.intents.of(bot.bot, tick);
    const parts = bot.alive ? [this.reasons(bot, intent), ...this.scores(intent.pick)] : [this.death(bot.bot, tick)];
    return [...parts, ...this.history(bot.bot, tick, bot.alive && intent.decision ? 1 : 0)];
  }

  /** What the other team knows of it. */
  outside({ bot, alive, behaviour }, tick) {
    const { recording, player } = this;
    if (!alive) return [this.death(bot, tick)];
    const note = el("p.muted.note", `This is ${SIDES[player.viewpoint]}'s view. Choose All to see why it acts.`);
    if (player.isShown(bot)) return [facts([behaviour && ["Behaviour", tag(behaviour)]]), note];
    const last = player.sighting(bot);
    const words = last
      ? [recording.ground.coordinates(last.x, last.y, last.z), " ", this.time(last.tick)]
      : ["nowhere yet"];
    const guesses = this.beliefs.of(bot, tick).length;
    return [facts([["Last known", ...words], guesses && ["Belief", `${guesses} guesses, shown on the map`]]), note];
  }

  time(tick, title = "") {
    return el("time", this.recording.clock(tick), { title });
  }

  footwork({ first, shot }) {
    const why = "An enemy's line of fire is near, so footwork picks each step, to hit and not be hit. Since ";
    return [
      ["Steps", el("i.steps"), why, this.time(first)],
      this.recording.mode !== "squad" && [
        "Fires at",
        ...(shot ? [botName(this.recording, shot.other), " ", this.time(shot.tick)] : ["nobody yet"]),
      ],
    ];
  }

  death(bot, tick) {
    const { recording } = this;
    const kill = latest(recording.deathsOf[bot], tick);
    return facts([kill && ["Killed by", botName(recording, kill.bot), ` at ${recording.clock(kill.tick)}`]]);
  }

  reasons({ bot, side, behaviour, role }, { decision, rule, route, footwork }) {
    const { recording } = this;
    const { tick } = this.player;
    if (!recording.hasBrain(side)) return facts([["Behaviour", "moved by the game"]]);
    if (tick === 0 && recording.mode !== "squad") return facts([["Behaviour", "none yet"]]);
    if (!behaviour) return facts([["Behaviour", "driven by hand"]]);
    const plan = recording.teams[side].plans[recording.planAt(side, tick).plan];
    const [shots, hits] = [recording.shotsBy, recording.hitsBy].map((lists) => countBy(lists[bot], tick));
    const triggers = decision ? recording.triggersOf(decision).map(spaced).join(", ") : "";
    const shortest = !footwork && route?.count && this.intents.shortest(route);
    const metres = (points) => `${lengthOf(points).toFixed(1)} m`;
    const detour = shortest && lengthOf(route.parts) / lengthOf(shortest) - 1;
    return facts([
      plan && ["Plan", spaced(plan)],
      role && ["Role", role],
      ["Behaviour", tag(behaviour)],
      ["Rule", rule ? el("b", rule.name) : "an order from code"],
      rule && ["When", rule.when === "true" ? "no rule above it applies" : el("code", rule.when)],
      decision && ["Trigger", triggers || "none", " ", this.time(decision.tick)],
      ["Target", ...this.target(decision, rule, route)],
      rule && !rule.targets_bot && decision.other >= 0 && ["Shoots", botName(recording, decision.other)],
      ...(footwork ? this.footwork(footwork) : []),
      route?.count && [
        "Route",
        el(footwork ? "i.planned.aside" : "i.planned"),
        metres(route.parts),
        detour >= 0.005 && el("span.muted", ` ${Math.round(100 * detour) || "<1"}% longer`),
        " ",
        this.time(route.tick, "When it was planned"),
        footwork && el("span.muted", " (set aside)"),
      ],
      shortest && ["Shortest", el("i.shortest"), metres(shortest)],
      recording.canMiss && shots && ["Shots", `${hits} hit, ${shots - hits} missed`],
    ]);
  }

  target(decision, rule, route) {
    const { recording } = this;
    const name = decision?.other >= 0 && botName(recording, decision.other);
    if (recording.hill && rule?.target === "flag") return ["the live zone"];
    if (rule) return rule.targets_bot ? [name, el("span.muted", ` ${spaced(rule.target)}`)] : [spaced(rule.target)];
    const end = route?.parts.at(-1);
    return [name || (end ? recording.ground.coordinates(...end, end.z) : "where it stands")];
  }

  scores(pick) {
    if (!pick) return [];
    const { recording } = this;
    const rows = pick.parts.flatMap(({ term, score, weight }) => [
      el("span", spaced(recording.words.terms[term])),
      el("span.bar", styled(el("i"), { width: percent(score) })),
      el("span", score.toFixed(2)),
      el("span.muted", `× ${Number(weight.toPrecision(3))}`, { title: "The term's weight" }),
    ]);
    const place = recording.ground.coordinates(...pick.at, pick.at.z);
    const heading = el("h3.eyebrow", "Picked position ", el("span", place));
    return [heading, el("div.scores", rows)];
  }

  history(bot, tick, skipped) {
    const { recording, player } = this;
    const end = countBy(recording.decisions[bot], tick) - skipped;
    const lines = recording.decisions[bot].slice(Math.max(0, end - HISTORY), end).map((decision) => {
      const onclick = () => player.step(decision.tick - player.tick);
      const words = [
        recording.ruleOf(decision)?.name ?? "an order",
        decision.other >= 0 && [" · ", botName(recording, decision.other)],
      ];
      return el("button.row", el("time", recording.clock(decision.tick)), el("span", ...words), { onclick });
    });
    return lines.length ? [el("h3.eyebrow", "Before that"), el("div.history", lines.reverse())] : [];
  }
}
