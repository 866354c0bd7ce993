// Runs the transport and draws the timeline: health, kills, flag events, who holds the hill, and the selected bot's behaviours.
import { byId, el, percent, setText, styled } from "../dom.js";
import { SIDES, TEAMS, VOID } from "../map/palette.js";
import { BEHAVIOUR_COLOURS, tell } from "./words.js";

const SAMPLES = 600;

export class Timeline {
  constructor(recording, player) {
    Object.assign(this, { recording, player, length: Math.max(1, recording.ticks) });
    const scrub = byId("scrub");
    scrub.max = recording.ticks;
    scrub.oninput = () => player.step(Number(scrub.value) - player.tick);
    byId("play").onclick = () => player.toggle();
    byId("back").onclick = () => player.step(-1);
    byId("forward").onclick = () => player.step(1);
    byId("speed").oninput = ({ target }) => player.setSpeed(2 ** Number(target.value));
    byId("speed").ondblclick = () => player.setSpeed(1);
    this.drawBalance();
    if (recording.hill) this.drawHill(recording.hill);
    for (const event of [...recording.kills, ...recording.flagEvents]) byId("marks").append(this.mark(event));
  }

  mark(event) {
    const { recording, player } = this;
    const title = `${recording.clock(event.tick)}  ${el("span", tell(recording, event)).textContent}`;
    const onclick = () => player.step(event.tick - player.tick);
    const mark = el(`i.${event.kind}.${SIDES[recording.sideOf(event.bot)]}`, { title, onclick });
    return styled(mark, { left: percent(event.tick / this.length) });
  }

  /** Red's total health rises from the middle line, and blue's hangs from it. */
  drawBalance() {
    const { recording } = this;
    const count = Math.min(SAMPLES, this.length);
    const totals = [0, 1].map((side) => {
      const own = recording.bots.filter((bot) => recording.sideOf(bot) === side);
      const total = (tick) => own.reduce((sum, bot) => sum + recording.value("health", bot, tick), 0);
      return Array.from({ length: count + 1 }, (_, k) => total(Math.round((k * recording.ticks) / count)));
    });
    const most = Math.max(1e-9, ...totals.flat());
    byId("balance").setAttribute("viewBox", `0 -1 ${count} 2`);
    totals.forEach((values, side) => {
      const points = values.map((value, k) => `${k} ${((side ? value : -value) / most).toFixed(3)}`);
      byId("balance").children[side].setAttribute("d", `M0 0L${points.join("L")}V0Z`);
    });
  }

  /** A band along the middle has the colour of the side that scores, and a line marks each new zone. */
  drawHill(hill) {
    const { recording, player } = this;
    const canvas = el("canvas", { id: "holders", width: Math.min(4 * SAMPLES, this.length), height: 1 });
    const ctx = canvas.getContext("2d");
    for (let k = 0; k < canvas.width; k++) {
      ctx.fillStyle = TEAMS[hill.holder[Math.round(((k + 1) * recording.ticks) / canvas.width)]] ?? VOID;
      ctx.fillRect(k, 0, 1, 1);
    }
    byId("balance").after(canvas);
    for (const event of hill.events) {
      const onclick = () => player.step(event.tick - player.tick);
      const mark = el("u", { title: `${recording.clock(event.tick)}  ${tell(recording, event)}`, onclick });
      byId("marks").append(styled(mark, { left: percent(event.tick / this.length) }));
    }
  }

  drawBehaviours(bot) {
    const { recording } = this;
    const canvas = byId("behaviours");
    canvas.width = Math.min(4 * SAMPLES, this.length);
    const ctx = canvas.getContext("2d");
    for (let k = 0; bot !== null && k < canvas.width; k++) {
      const tick = Math.round(((k + 1) * recording.ticks) / canvas.width);
      const { alive, behaviour } = recording.botAt(bot, tick);
      ctx.fillStyle = (alive && this.player.isShown(bot, tick) && BEHAVIOUR_COLOURS[behaviour]) || "#0000";
      ctx.fillRect(k, 0, 1, 1);
    }
  }

  move() {
    byId("ahead").style.left = percent(this.player.time / this.length);
  }

  update() {
    const { tick, playing, speed, selected, viewpoint } = this.player;
    byId("scrub").value = tick;
    byId("speed").value = Math.log2(speed);
    byId("play").ariaPressed = playing;
    setText(byId("tick"), `tick ${tick} / ${this.recording.ticks}`);
    setText(byId("rate"), `${Number(speed.toPrecision(2))}×`);
    if (`${selected} ${viewpoint}` !== this.drawnFor) {
      this.drawBehaviours(selected);
      for (const side of [0, 1]) byId("balance").children[side].style.display = viewpoint === 1 - side ? "none" : "";
    }
    this.drawnFor = `${selected} ${viewpoint}`;
  }
}
