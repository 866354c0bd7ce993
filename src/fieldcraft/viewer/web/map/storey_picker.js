// Makes the stack of buttons that picks the storey to show. Each can carry a mark for every bot on its storey.
import { clamp, el, styled } from "../dom.js";
import { heightColour, SIDES } from "./palette.js";

export class StoreyPicker {
  /** `choice` is a storey, "all", or "auto" for that of the `followed` bot, which only a page that `follows` offers. */
  constructor(root, storeys, onChange, follows = false) {
    Object.assign(this, { storeys, onChange, choice: follows ? "auto" : "all", followed: undefined });
    const button = (choice, title, ...content) => {
      const id = `storey-${choice}`;
      return [choice, el("button", ...content, { id, title, type: "button", onclick: () => this.choose(choice) })];
    };
    this.marks = storeys.floors.map(() => el("span.marks"));
    const floors = storeys.floors.map((z, storey) => {
      const swatch = styled(el("b", String(storey)), { background: heightColour(storeys.share(z)) });
      const height = el("span.muted", `${Math.round(z - storeys.floors[0])} m`);
      return button(storey, `Cut away all above storey ${storey}`, swatch, height, this.marks[storey]);
    });
    this.buttons = new Map([
      ...(follows ? [button("auto", "Show the storey that the selected bot is on", "Bot's storey")] : []),
      button("all", "Look down on every storey", "All storeys"),
      ...floors.reverse(),
    ]);
    root.append(el("div.storeys", [...this.buttons.values()], { role: "group", ariaLabel: "Storeys" }));
    this.apply();
  }

  /** Anything that is not on offer means the first choice. */
  choose(choice) {
    this.choice = this.buttons.has(choice) ? choice : [...this.buttons.keys()][0];
    this.apply();
    this.onChange();
  }

  step(rise) {
    const count = this.storeys.floors.length;
    const storey = clamp((this.storeys.shown ?? count) + rise, 0, count);
    this.choose(storey === count ? "all" : storey);
  }

  /** Tell it the height of the selected bot, if there is one. */
  follow(z) {
    this.followed = z === undefined ? undefined : this.storeys.of(z);
    if (this.apply()) this.onChange();
  }

  apply() {
    const { choice, storeys } = this;
    const isNew = storeys.show(choice === "all" ? null : choice === "auto" ? (this.followed ?? null) : choice);
    for (const [own, button] of this.buttons) {
      button.ariaPressed = own === choice;
      button.classList.toggle("shown", own === storeys.shown);
    }
    return isNew;
  }

  mark(bots) {
    this.marks.forEach((marks, storey) => {
      const sides = bots.filter(({ z }) => this.storeys.of(z) === storey).map(({ side }) => side);
      if (marks.dataset.sides === sides.join("")) return;
      marks.dataset.sides = sides.join("");
      marks.replaceChildren(...sides.map((side) => el(`i.${SIDES[side]}`)));
    });
  }
}
