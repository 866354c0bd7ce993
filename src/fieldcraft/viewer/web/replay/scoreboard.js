// Fills in the header, the list of bots, and the feed of events.
import { byId, el, percent, setText, styled } from "../dom.js";
import { SIDES } from "../map/palette.js";
import { countBy } from "./recording.js";
import { BEHAVIOUR_COLOURS, botName, tell, verdict } from "./words.js";

export class Scoreboard {
  constructor(recording, player) {
    Object.assign(this, { recording, player });
    const { settings, teams } = recording;
    const size = recording.bots.length / 2;
    const mode = recording.isDeathmatch ? "Deathmatch" : "Capture the flag";
    setText(byId("level"), recording.ground.name);
    setText(byId("subtitle"), `${mode} · ${size} v ${size} · seed ${settings.seed}`);
    setText(byId("unit"), recording.isDeathmatch ? "kills" : "alive");
    for (const side of [0, 1]) setText(byId(`${SIDES[side]}-name`), teams[side].name);
    byId("verdict").append(...verdict(recording), el("p.muted", recording.result?.fault));
    this.rows = recording.bots.map((bot) => this.newRow(bot));
    byId("roster").append(...this.rows.map(({ row }) => row));

    const isWeapon = ({ other }) => recording.weapons.some(({ name }) => name === recording.items[other]?.item);
    const isNews = (event) =>
      ["kill", "pickup", "drop", "capture"].includes(event.kind) || (event.kind === "item" && isWeapon(event));
    const entry = (event, words) => ({ ...event, line: this.newLine(event.tick, event.kind, words) });
    this.allNews = recording.events.filter(isNews).map((event) => entry(event, tell(recording, event)));
    this.allNews.push(entry({ tick: recording.ticks, kind: "end" }, verdict(recording, false)));
  }

  newRow(bot) {
    const { recording, player } = this;
    const parts = { bar: el("i"), behaviour: el("span.behaviour"), rule: el("span.rule"), tally: el("span.tally") };
    const onclick = () => player.select(player.selected === bot ? null : bot);
    const cells = [el("b.badge", String(bot)), el("span.bar", parts.bar), parts.behaviour, parts.rule, parts.tally];
    const row = el(`button.row.${SIDES[recording.sideOf(bot)]}`, cells, {
      id: `bot-${bot}`,
      title: recording.nameOf(bot),
      onclick,
    });
    parts.tally.title = recording.isDeathmatch ? "Kills / deaths" : "Kills";
    return { row, ...parts };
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
    this.rows.forEach((row, bot) => {
      this.updateRow(row, bot, tick, selected);
    });
    if (viewpoint !== this.viewpoint) this.fillFeed(viewpoint);
    this.updateFeed(countBy(this.news, tick), selected);
  }

  status(tick) {
    const { recording } = this;
    if (!recording.flag) return [`First to ${recording.settings.kill_limit} kills`];
    const { event } = recording.flagAt(tick);
    if (!event) return ["The flag is at its start"];
    if (event.kind === "drop") return ["The flag is down"];
    return event.kind === "pickup" ? [botName(recording, event.bot), " has the flag"] : tell(recording, event);
  }

  updateRow({ row, bar, behaviour, rule, tally }, number, tick, selected) {
    const { recording, player } = this;
    const bot = recording.botAt(number, tick);
    const isShown = player.isShown(number);
    const kills = countBy(recording.killsBy[number], tick);
    row.ariaPressed = number === selected;
    row.classList.toggle("dead", !bot.alive);
    row.classList.toggle("unseen", !isShown);
    row.classList.toggle("carrier", recording.flagAt(tick).carrier === number);
    bar.style.width = percent(isShown ? Math.min(1, bot.health / recording.settings.max_health) : 0);
    setText(behaviour, !isShown ? "hidden" : bot.alive ? (bot.behaviour ?? "driven") : "dead");
    styled(behaviour, { color: (isShown && bot.alive && BEHAVIOUR_COLOURS[bot.behaviour]) || "" });
    const decision = bot.behaviour && player.isOurs(number) && recording.decisionAt(number, tick);
    setText(rule, recording.ruleOf(decision)?.name ?? "");
    setText(tally, recording.isDeathmatch ? `${kills}/${countBy(recording.deathsOf[number], tick)}` : kills || "");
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
