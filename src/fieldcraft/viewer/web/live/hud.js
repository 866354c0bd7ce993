// Fills in the head-up display: the score, the objective, the player's health and weapon, and the news.
import { byId, el, percent, setText, spaced } from "../dom.js";
import { SIDES } from "../map/palette.js";

const NEWS_MS = 6000;
const MOST_NEWS = 5;
const UNITS = { ctf: "alive", deathmatch: "kills", hill: "seconds held" };
const DEEDS = { pickup: " took the flag", drop: " dropped the flag", capture: " captured the flag" };

/** Shows a line in the middle of the window for a moment. */
export function toast(text) {
  setText(byId("toast"), text);
  byId("toast").animate([{ opacity: 1 }, { opacity: 1, offset: 0.75 }, { opacity: 0 }], 1500 + 25 * text.length);
}

export class Hud {
  constructor(game, sounds) {
    Object.assign(this, { game, sounds, people: [], killer: null });
    byId("feed").replaceChildren();
  }

  /** The name of the person who drives a bot now. */
  personOf(bot) {
    return this.people.find((person) => person.bot === bot && !person.away)?.name;
  }

  nameOf(bot) {
    const side = this.game.frames.sideOf(bot);
    return el(`b.${SIDES[side]}`, this.personOf(bot) ?? `${side ? "Blue" : "Red"} ${bot}`);
  }

  /** "hit" marks the crosshair, and "hurt" the edges of the window. */
  flash(id) {
    const [x, y] = this.game.controls.pointer ?? [-99, -99];
    if (id === "hit") byId(id).style.translate = `${x}px ${y}px`;
    byId(id).animate([{ opacity: 1 }, { opacity: 0 }], id === "hit" ? 250 : 450);
  }

  show(frame) {
    SIDES.forEach((side, k) => {
      setText(byId(`${side}-score`), Math.floor(frame.scores[k]));
    });
    const left = Math.ceil(frame.left);
    setText(byId("clock"), `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`);
    setText(byId("unit"), UNITS[this.game.stage.settings.mode]);
    setText(byId("objective"), this.game.objective().text);
    for (const event of frame.events) this.tell(event, frame.you?.bot);
    for (const id of ["vitals", "orders"]) byId(id).hidden = !frame.you;
    if (frame.you) this.showVitals(frame);
    this.showNotice(frame);
    for (const chip of byId("orders").querySelectorAll("button")) {
      chip.ariaPressed = chip.value === (frame.order?.kind ?? "free");
    }
  }

  showVitals({ you }) {
    const { stage, avatar } = this.game;
    const health = avatar.body?.health ?? 0;
    const share = health / stage.settings.max_health;
    setText(byId("health"), Math.ceil(health));
    byId("health-bar").style.width = percent(Math.min(1, share));
    byId("vitals").classList.toggle("low", share < 0.35);
    setText(byId("weapon"), stage.weapons[you.weapon].name);
    setText(byId("rounds"), you.weapon ? you.rounds[you.weapon] : "∞");
    setText(byId("boost"), avatar.body?.boosted ? "boosted" : you.adrenaline ? `adrenaline ${you.adrenaline}%` : "");
  }

  /** Why the player has no bot to move. */
  showNotice({ you, side, alive }) {
    const { frames, stage } = this.game;
    let notice = [];
    if (!you) notice = [side === null ? "You are watching." : `You are watching what ${SIDES[side]} knows.`];
    else if (!alive[you.bot]) {
      const isFree = (lives, bot) => lives && frames.sideOf(bot) === side && !this.personOf(bot);
      const mate = alive.some(isFree) ? "Press E to take over a team mate." : "";
      const next = stage.settings.mode === "ctf" ? mate : `Back in ${Math.ceil(you.respawn)} s.`;
      notice = [...(this.killer === null ? ["You are dead. "] : [this.nameOf(this.killer), " killed you. "]), next];
    } else if (!you.driven) notice = ["A bot is playing for you."];
    if (notice.length || byId("notice").firstChild) byId("notice").replaceChildren(...notice);
  }

  tell({ kind, bot, other, item }, own) {
    if (kind === "item" && bot === own) {
      toast(`You took the ${spaced(item)}`);
      this.sounds.play("item");
    } else if (kind === "kill") {
      if (other === own) this.killer = bot;
      if (bot === own) toast(`You killed ${this.nameOf(other).textContent}`);
      this.post(bot === own || other === own, this.nameOf(bot), " killed ", this.nameOf(other));
    } else if (kind in DEEDS) {
      this.post(bot === own, this.nameOf(bot), DEEDS[kind]);
      this.sounds.play("news");
    }
  }

  post(isOwn, ...parts) {
    const line = el(isOwn ? "p.own" : "p", parts);
    byId("feed").append(line);
    if (byId("feed").children.length > MOST_NEWS) byId("feed").firstChild.remove();
    setTimeout(() => line.remove(), NEWS_MS);
  }

  /** Each bot's kills and deaths, with a table for each side. */
  tables() {
    const { frames } = this.game;
    const { kills, deaths, you } = frames.latest;
    const row = (bot) =>
      el(bot === you?.bot ? "tr.own" : "tr", el("td", this.nameOf(bot)), el("td", kills[bot]), el("td", deaths[bot]));
    return SIDES.map((name, side) => {
      const bots = [...kills.keys()].filter((bot) => frames.sideOf(bot) === side).sort((a, b) => kills[b] - kills[a]);
      const heads = [name, "kills", "deaths"].map((head) => el("th", head));
      return el("table", el("tr", heads), bots.map(row));
    });
  }
}
