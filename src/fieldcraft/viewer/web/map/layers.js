// Makes the buttons that switch layers, and the legend of those that are on.
import { el, styled } from "../dom.js";

export class Layers {
  /** Each layer is `{id, name, about, key, group, legend}`; of one group, only one is on at a time. */
  constructor(layers, chips, legend, onChange) {
    Object.assign(this, { all: layers, legend, onChange, on: new Set() });
    this.buttons = layers.map(({ id, name, about, key }) => {
      const title = key ? `${about} (${key.toUpperCase()})` : about;
      return el("button.chip", name, { id: `layer-${id}`, title, onclick: () => this.toggle(id) });
    });
    chips.append(...this.buttons);
  }

  has(id) {
    return this.on.has(id);
  }

  toggle(id) {
    const { group } = this.all.find((layer) => layer.id === id);
    const kept = this.all.filter((layer) => this.has(layer.id) && layer.id !== id && !(group && layer.group === group));
    this.set([...kept.map((layer) => layer.id), ...(this.has(id) ? [] : [id])]);
  }

  set(ids) {
    const shown = this.all.filter(({ id }) => ids.includes(id));
    this.on = new Set(shown.map(({ id }) => id));
    this.all.forEach(({ id }, k) => {
      this.buttons[k].ariaPressed = this.has(id);
    });
    const entry = ([paint, text]) => el("span", styled(el("i"), { background: paint }), text);
    this.legend.replaceChildren(...shown.flatMap((layer) => layer.legend ?? []).map(entry));
    this.onChange();
  }
}
