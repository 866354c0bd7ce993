// The header, the list of bots, and the feed of events.
import { byId, el, percent, setText, styled } from "../dom.js";
import { SIDES } from "../map/palette.js";
import { countBy } from "./story.js";
import { BEHAVIOUR_COLOURS, botName, tell, verdict } from "./words.js";

export class Scoreboard {
  constructor(story, player) {
    Object.assign(this, { story, player });
    const { settings, teams } = story;
    const size = story.bots.length / 2;
    const mode = story.isDeathmatch ? "Deathmatch" : "Capture the flag";
    setText(byId("level"), story.ground.name);
    setText(byId("subtitle"), `${mode} · ${size} v ${size} · seed ${settings.seed}`);
    setText(byId("unit"), story.isDeathmatch ? "kills" : "alive");
    for (const side of [0, 1]) setText(byId(`${SIDES[side]}-name`), teams[side].name);
    byId("verdict").append(...verdict(story), el("p.muted", story.result?.fault));
    this.rows = story.bots.map((bot) => this.newRow(bot));
    byId("roster").append(...this.rows.map(({ row }) => row));

    const isWeapon = ({ other }) => story.weapons.some(({ name }) => name === story.items[other]?.item);
    const isNews = (event) =>
      ["kill", "pickup", "drop", "capture"].includes(event.kind) || (event.kind === "item" && isWeapon(event));
    this.news = story.events.filter(isNews);
    this.lines = this.news.map((event) => this.newLine(event.tick, event.kind, tell(story, event)));
    this.news.push({ tick: story.ticks });
    this.lines.push(this.newLine(story.ticks, "end", verdict(story, false)));
    for (const line of this.lines) byId("feed").append(line);
  }

  newRow(bot) {
    const { story, player } = this;
    const parts = { bar: el("i"), behaviour: el("span.behaviour"), rule: el("span.rule"), tally: el("span.tally") };
    const onclick = () => player.select(player.selected === bot ? null : bot);
    const cells = [el("b.badge", String(bot)), el("span.bar", parts.bar), parts.behaviour, parts.rule, parts.tally];
    const row = el(`button.row.${SIDES[story.sideOf(bot)]}`, cells, {
      id: `bot-${bot}`,
      title: story.nameOf(bot),
      onclick,
    });
    parts.tally.title = story.isDeathmatch ? "Kills / deaths" : "Kills";
    return { row, ...parts };
  }

  newLine(tick, kind, words) {
    const onclick = () => this.player.step(tick - this.player.tick);
    return el(`button.row.${kind}`, el("time", this.story.clock(tick)), el("i"), el("span", words), { onclick });
  }

  update() {
    const { story } = this;
    const { tick, selected } = this.player;
    setText(byId("clock"), story.clock(tick));
    for (const side of [0, 1]) setText(byId(`${SIDES[side]}-score`), story.score(side, tick));
    byId("status").replaceChildren(...this.status(tick));
    byId("verdict").hidden = tick < story.ticks;
    this.rows.forEach((row, bot) => {
      this.updateRow(row, bot, tick, selected);
    });
    this.updateFeed(countBy(this.news, tick), selected);
  }

  status(tick) {
    const { story } = this;
    if (!story.flag) return [`First to ${story.settings.kill_limit} kills`];
    const { event } = story.flagAt(tick);
    if (!event) return ["The flag is at its start"];
    if (event.kind === "drop") return ["The flag is down"];
    return event.kind === "pickup" ? [botName(story, event.bot), " has the flag"] : tell(story, event);
  }

  updateRow({ row, bar, behaviour, rule, tally }, number, tick, selected) {
    const { story } = this;
    const bot = story.botAt(number, tick);
    const kills = countBy(story.killsBy[number], tick);
    row.ariaPressed = number === selected;
    row.classList.toggle("dead", !bot.alive);
    row.classList.toggle("carrier", story.flagAt(tick).carrier === number);
    bar.style.width = percent(Math.min(1, bot.health / story.settings.max_health));
    setText(behaviour, bot.alive ? (bot.behaviour ?? "driven") : "dead");
    styled(behaviour, { color: (bot.alive && BEHAVIOUR_COLOURS[bot.behaviour]) || "" });
    setText(rule, (bot.behaviour && story.ruleOf(story.decisionAt(number, tick))?.name) || "");
    setText(tally, story.isDeathmatch ? `${kills}/${countBy(story.deathsOf[number], tick)}` : kills || "");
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
