// Fills in the header, the list of bots, and the feed of events.
import { byId, el, percent, setText, styled } from "../dom.js";
import { SIDES } from "../map/palette.js";
import { countBy } from "./recording.js";
import { BEHAVIOUR_COLOURS, botName, tell, verdict } from "./words.js";

// Each mode's name, and what its score counts.
const MODES = {
  ctf: ["Capture the flag", "alive"],
  deathmatch: ["Deathmatch", "kills"],
  hill: ["The hill", "seconds"],
  squad: ["A squad in a game", "present"],
};

/** When a squad's game added and removed its bots. */
function comingsAndGoings(recording) {
  const events = [];
  for (const bot of recording.mode === "squad" ? recording.members : []) {
    for (let tick = 1; tick <= recording.ticks; tick++) {
      const isThere = recording.isAlive(bot, tick);
      if (isThere !== recording.isAlive(bot, tick - 1)) events.push({ tick, bot, kind: isThere ? "came" : "went" });
    }
  }
  return events;
}

export class Scoreboard {
  constructor(recording, player) {
    Object.assign(this, { recording, player });
    const { settings, teams } = recording;
    const sizes = [0, 1].map((side) => recording.members.filter((bot) => recording.sideOf(bot) === side).length);
    const [mode, unit] = Object.hasOwn(MODES, recording.mode) ? MODES[recording.mode] : [recording.mode, "alive"];
    const about = [mode, settings.combat === "tactical" && "tactical", sizes.join(" v "), `seed ${settings.seed}`];
    setText(byId("level"), recording.ground.name);
    setText(byId("subtitle"), about.filter(Boolean).join(" · "));
    setText(byId("unit"), unit);
    for (const side of [0, 1]) setText(byId(`${SIDES[side]}-name`), teams[side].name);
    byId("verdict").append(...verdict(recording), el("p.muted", recording.result?.fault));
    this.rows = recording.members.map((bot) => this.newRow(bot));
    byId("roster").append(...this.rows.map(({ row }) => row));

    const isWeapon = ({ other }) => recording.weapons.some(({ name }) => name === recording.items[other]?.item);
    const isNews = (event) =>
      ["kill", "pickup", "drop", "capture"].includes(event.kind) || (event.kind === "item" && isWeapon(event));
    const entry = (event, words) => ({ ...event, line: this.newLine(event.tick, event.kind, words) });
    const news = [
      ...recording.events.filter(isNews),
      ...(recording.hill?.events ?? []),
      ...comingsAndGoings(recording),
    ];
    this.allNews = news.sort((a, b) => a.tick - b.tick).map((event) => entry(event, tell(recording, event)));
    this.allNews.push(entry({ tick: recording.ticks, kind: "end" }, verdict(recording, false)));
  }

  newRow(bot) {
    const { recording, player } = this;
    const parts = { bar: el("i"), behaviour: el("span.behaviour"), rule: el("span.rule"), tally: el("span.tally") };
    const onclick = () => player.select(player.selected === bot ? null : bot);
    const name = recording.names && el("span.key", recording.nameOf(bot));
    const cells = [
      el("b.badge", String(bot)),
      name,
      el("span.bar", parts.bar),
      parts.behaviour,
      parts.rule,
      parts.tally,
    ];
    const row = el(`button.row.${SIDES[recording.sideOf(bot)]}`, cells, {
      id: `bot-${bot}`,
      title: recording.nameOf(bot),
      onclick,
    });
    parts.tally.title = recording.hasRespawns ? "Kills / deaths" : "Kills";
    return { row, number: bot, ...parts };
  }

  newLine(tick, kind, words) {
    const onclick = () => this.player.step(tick - this.player.tick);
    return el(`button.row.${kind}`, el("time", this.recording.clock(tick)), el("i"), el("span", words), { onclick });
  }

  update() {
    const { recording } = this;
    const { tick, selected, viewpoint } = this.player;
    setText(byId("clock"), recording.clock(tick));
    for (const side of [0, 1]) setText(byId(`${SIDES[side]}-score`), recording.score(side, tick));
    byId("status").replaceChildren(...this.status(tick));
    byId("verdict").hidden = tick < recording.ticks;
    for (const row of this.rows) this.updateRow(row, tick, selected);
    if (viewpoint !== this.viewpoint) this.fillFeed(viewpoint);
    this.updateFeed(countBy(this.news, tick), selected);
  }

  status(tick) {
    const { recording } = this;
    if (recording.hill) return this.hillStatus(recording.hill, tick);
    if (recording.mode === "squad") return [];
    if (!recording.flag) return [`First to ${recording.settings.kill_limit} kills`];
    const { event } = recording.flagAt(tick);
    if (!event) return ["The flag is at its start"];
    if (event.kind === "drop") return ["The flag is down"];
    return event.kind === "pickup" ? [botName(recording, event.bot), " has the flag"] : tell(recording, event);
  }

  hillStatus(hill, tick) {
    const { live, holder, left } = hill.at(tick);
    const who = holder === undefined ? "Nobody" : el(`b.${SIDES[holder]}`, holder ? "Blue" : "Red");
    return [who, ` holds zone ${live + 1} · ${Math.ceil(left * hill.period * hill.tickSeconds - 1e-6)} s left`];
  }

  updateRow({ row, bar, behaviour, rule, tally, number }, tick, selected) {
    const { recording, player } = this;
    const bot = recording.botAt(number, tick);
    const isShown = player.isShown(number);
    const kills = countBy(recording.killsBy[number], tick);
    const [driven, absent] = recording.mode === "squad" ? ["", "away"] : ["driven", "dead"];
    row.ariaPressed = number === selected;
    row.classList.toggle("dead", !bot.alive);
    row.classList.toggle("unseen", !isShown);
    row.classList.toggle("carrier", recording.flagAt(tick).carrier === number);
    bar.style.width = percent(isShown ? Math.min(1, bot.health / recording.settings.max_health) : 0);
    setText(behaviour, !isShown ? "hidden" : bot.alive ? (bot.behaviour ?? driven) : absent);
    styled(behaviour, { color: (isShown && bot.alive && BEHAVIOUR_COLOURS[bot.behaviour]) || "" });
    const decision = bot.behaviour && player.isOurs(number) && recording.decisionAt(number, tick);
    setText(rule, recording.ruleOf(decision)?.name ?? "");
    if (recording.mode === "squad") return;
    setText(tally, recording.hasRespawns ? `${kills}/${countBy(recording.deathsOf[number], tick)}` : kills || "");
  }

  /** Both teams learn of every kill and of the flag, but not of the items that a hidden enemy takes. */
  fillFeed(viewpoint) {
    this.news = this.allNews.filter(({ kind, bot, tick }) => kind !== "item" || this.player.isShown(bot, tick));
    Object.assign(this, { viewpoint, told: null, lines: this.news.map(({ line }) => line) });
    byId("feed").replaceChildren();
    for (const line of this.lines) byId("feed").append(line);
  }

  updateFeed(count, selected) {
    if (count === this.told && selected === this.beside) return;
    [this.told, this.beside] = [count, selected]; // the inspector takes some of the feed's room
    this.lines.forEach((line, k) => {
      line.classList.toggle("later", k >= count);
    });
    const [feed, line] = [byId("feed"), this.lines[Math.max(0, count - 1)]];
    const rows = Math.floor((0.7 * feed.clientHeight) / line.offsetHeight);
    feed.scrollTop = line.offsetTop - rows * line.offsetHeight;
  }
}
