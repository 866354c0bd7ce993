// Shows the one panel that the room's state calls for: the lobby, the choice of a side, the pause, or the result.
import { byId, el, setText, spaced } from "../dom.js";
import { SIDES } from "../map/palette.js";

const NAMES = { ctf: "capture the flag", hill: "king of the hill" };
const ABOUT = {
  ctf: "Carry the flag to your base, or eliminate the enemy. Nobody respawns.",
  deathmatch: "The side with more kills wins. Weapons and health lie about.",
  hill: "Score while only your side is in the zone, which moves on.",
  classic: "About nine hits kill, so a fight takes seconds.",
  tactical: "Four hits kill. Range, cover and surprise count.",
};
const LINES = {
  lost: "The server cannot be reached. Trying again …",
  replaced: "You are playing in another tab. Reload this one to play here.",
};
const BEFORE_DEATH = 40; // ticks, from which the replay shows how the player was found

export class Menus {
  constructor(socket) {
    Object.assign(this, { socket, room: null, line: "open", wantsHelp: false, wantsMenu: false });
    for (const select of document.querySelectorAll("select")) {
      select.onchange = () => socket.ask("choose", { [select.name]: JSON.parse(select.value) });
    }
    for (const button of document.querySelectorAll("button[data-ask]")) {
      button.onclick = () => {
        this.wantsMenu = false;
        button.blur(); // or Space, which fires, would press it again
        socket.ask(button.dataset.ask, JSON.parse(button.dataset.params ?? "{}"));
      };
    }
    for (const button of document.querySelectorAll("button.help")) button.onclick = () => this.toggleHelp();
    byId("open-menu").onclick = byId("resume").onclick = () => this.toggleMenu();
    byId("name").onchange = ({ target: { value } }) => {
      localStorage.fieldcraftName = value;
      socket.ask("rename", { name: value });
    };
  }

  get you() {
    return this.room.people[this.room.you];
  }

  get isUnderWay() {
    return ["countdown", "playing"].includes(this.room?.phase);
  }

  get isRunning() {
    return this.room?.phase === "playing" && !this.room.paused_by && this.line === "open";
  }

  /** Watchers can pause only a match that nobody plays in. */
  get mayPause() {
    return this.you.bot !== null || !this.room.people.some(({ bot, away }) => bot !== null && !away);
  }

  toggleHelp() {
    this.wantsHelp = !this.wantsHelp;
    this.update();
  }

  toggleMenu() {
    document.activeElement.blur();
    if (this.wantsHelp) this.wantsHelp = false;
    else if (this.isUnderWay && this.mayPause) this.socket.ask("pause", { paused: !this.room.paused_by });
    else this.wantsMenu = this.isUnderWay && !this.wantsMenu;
    this.update();
  }

  panel() {
    const { room } = this;
    if (this.line !== "open") return "line";
    if (!room) return null;
    if (this.wantsHelp) return "help";
    if (!this.isUnderWay) return room.phase;
    if (!this.you.role) return "arrival";
    return room.paused_by || this.wantsMenu ? "paused" : null;
  }

  update() {
    const { room } = this;
    this.shown = this.panel();
    for (const panel of document.querySelectorAll(".panel")) panel.hidden = panel.id !== this.shown;
    setText(byId("line-state"), LINES[this.line] ?? "");
    if (!room) return;
    document.body.dataset.phase = room.phase;
    document.body.dataset.panel = this.shown ?? "";
    setText(byId("countdown"), room.phase === "countdown" && !this.shown ? room.countdown : "");
    if (this.shown === "lobby") this.showLobby();
    if (this.shown === "paused") this.showPause();
    if (this.shown === "over") this.showResult();
  }

  showLobby() {
    const { options, choice, people, ready, error } = this.room;
    for (const [key, offered] of Object.entries(options)) {
      const select = byId(`choose-${key}`);
      const option = ([value]) => el("option", NAMES[value] ?? value, { value: JSON.stringify(value) });
      if (!select.length) select.append(...offered.map(option));
      select.value = JSON.stringify(choice[key]);
      setText(byId(`about-${key}`), offered.find(([value]) => value === choice[key])[1] || (ABOUT[choice[key]] ?? ""));
    }
    const chip = (person) => el(person === this.you ? "span.person.own" : "span.person", person.name);
    SIDES.forEach((name, side) => {
      const players = people.filter((person) => person.role === "player" && person.side === side);
      const bots = choice.team_size - players.length;
      const rest = bots > 0 ? [el("span.muted", `${players.length ? "+ " : ""}${bots} bot${bots > 1 ? "s" : ""}`)] : [];
      byId(`${name}-people`).replaceChildren(...players.map(chip), ...rest);
      byId(`join-${name}`).hidden = players.includes(this.you);
    });
    const watchers = people.filter(({ role }) => role !== "player");
    byId("watchers").replaceChildren(...(watchers.length ? ["Watching: ", ...watchers.map(chip)] : []));
    byId("watch").hidden = watchers.includes(this.you);
    if (document.activeElement !== byId("name")) byId("name").value = this.you.name;
    setText(byId("error"), error ?? "");
    setText(byId("start"), ready || error ? "Start" : "Loading …");
    byId("start").disabled = Boolean(error);
  }

  showPause() {
    setText(byId("paused-by"), this.room.paused_by ? `Paused by ${this.room.paused_by}` : "The match goes on");
    byId("end").hidden = !this.mayPause;
    byId("leave").hidden = this.you.bot === null;
    for (const side of SIDES) byId(`take-${side}`).hidden = this.you.bot !== null;
  }

  showResult() {
    const { result, last_death } = this.room;
    const { bot, side } = this.you;
    const winner = SIDES.indexOf(result?.winner);
    const own = winner === side ? "You win" : "You lose";
    const verdict = winner < 0 ? "A draw" : bot === null ? `${winner ? "Blue" : "Red"} wins` : own;
    setText(byId("verdict"), result ? verdict : "The match was ended");
    byId("verdict").className = result?.winner ?? "";
    const how = result && `${result.reason.includes("limit") ? "At the" : "By"} ${spaced(result.reason)}.`;
    setText(byId("reason"), [how, result?.fault].filter(Boolean).join(" "));
    const address = `/replay${location.search}`;
    byId("replay").href = bot === null ? address : `${address}#bot=${bot}`;
    byId("why").hidden = !last_death;
    if (!last_death) return;
    const tick = Math.max(0, last_death.tick - BEFORE_DEATH);
    byId("why").href = `${address}#tick=${tick}&bot=${last_death.bot}&team=${SIDES[1 - side]}`;
  }
}
