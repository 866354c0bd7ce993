// The address holds the tick, the selected bot, the team whose knowledge is shown, the layers and the storey.
import { byId, setText } from "../dom.js";
import { SIDES } from "../map/palette.js";

const FIRST_LAYERS = ["cones", "trails", "belief", "noises", "links", "side"];
const WRITE_MS = 350; // browsers limit how often the address may change

export class Link {
  constructor(player, layers, picker) {
    Object.assign(this, { player, layers, picker, timer: 0 });
    this.firstLayers = FIRST_LAYERS.filter((id) => layers.all.some((layer) => layer.id === id)).join(",");
    addEventListener("hashchange", () => this.read());
    byId("share").onclick = () => this.share();
  }

  /** Returns whether the address names a tick. */
  read() {
    const { player } = this;
    const fields = new URLSearchParams(location.hash.slice(1));
    const [tick, bot] = ["tick", "bot"].map((name) => Number.parseInt(fields.get(name), 10));
    const side = SIDES.indexOf(fields.get("team"));
    this.layers.set((fields.get("layers") ?? this.firstLayers).split(","));
    this.picker?.choose(fields.get("storey") === "all" ? "all" : Number.parseInt(fields.get("storey"), 10));
    player.set({ viewpoint: side < 0 || !player.recording.hasBrain(side) ? null : side });
    player.select(player.recording.members.includes(bot) ? bot : null);
    if (!Number.isNaN(tick)) player.step(tick - player.tick);
    return !Number.isNaN(tick);
  }

  address() {
    const { tick, selected, viewpoint } = this.player;
    const layers = [...this.layers.on].join(",");
    const storey = this.picker?.choice ?? "auto";
    const fields = [
      `tick=${tick}`,
      selected !== null && `bot=${selected}`,
      viewpoint !== null && `team=${SIDES[viewpoint]}`,
      layers !== this.firstLayers && `layers=${layers}`,
      storey !== "auto" && `storey=${storey}`,
    ];
    return `${location.href.split("#")[0]}#${fields.filter(Boolean).join("&")}`;
  }

  write() {
    this.timer = 0;
    // In a notebook's frame there is no address to change.
    if (location.protocol !== "about:") history.replaceState(null, "", this.address());
  }

  update() {
    this.timer ||= setTimeout(() => this.write(), WRITE_MS);
  }

  async share() {
    this.write();
    try {
      await navigator.clipboard.writeText(this.address());
      setText(byId("share"), "Copied");
    } catch {
      setText(byId("share"), "Copy the address");
    }
    setTimeout(() => setText(byId("share"), "Link"), 1500);
  }
}
