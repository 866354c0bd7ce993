// Draws one moment of the match on the map, layer by layer.
import { clamp } from "../dom.js";
import { paintBot, paintDead, paintGhost, paintRing } from "../map/bots.js";
import { label } from "../map/canvas.js";
import { paintBase, paintFlag, paintFlagStand, paintItem } from "../map/markers.js";
import { Mesh } from "../map/mesh.js";
import { Overlays } from "../map/overlays.js";
import { TEAMS } from "../map/palette.js";
import { encloses } from "../map/sight.js";
import { Vision } from "../map/vision.js";
import { Beliefs } from "./belief.js";
import { Intents } from "./intent.js";
import { latest } from "./recording.js";
import { SIDE_VIEW } from "./side_view.js";
import { paintShots, paintTrail } from "./trails.js";

const MOST_NAMED = 24; // bots on the map, beyond which their names would hide them
const MOVING_LAYERS = [
  { id: "cones", name: "View cones", key: "v", about: "What each bot sees" },
  { id: "trails", name: "Trails", key: "t", about: "Where each bot has been in the last 6 s" },
  { id: "routes", name: "Routes", key: "r", about: "Every bot's latest planned route" },
  {
    id: "threat",
    name: "Threat",
    key: "h",
    about: "Ground under fire: from both teams, or from the enemies of the chosen bot or team",
    legend: [
      [`${TEAMS[0]}90`, "red can hit"],
      [`${TEAMS[1]}90`, "blue can hit"],
    ],
  },
];

export class Scene {
  constructor(data, recording, player) {
    Object.assign(this, { recording, player, ground: recording.ground, bots: [] });
    this.overlays = new Overlays(data, recording.ground);
    const obstacles = this.ground.storeys?.walls ?? new Mesh(data.seeing, this.ground.size);
    this.vision = new Vision(obstacles, recording.settings);
    this.intents = new Intents(recording, () => this.overlays.walking());
    this.beliefs = new Beliefs(recording, data.tables.belief);
    this.layers = [...MOVING_LAYERS, ...this.beliefs.layers, ...this.overlays.layers];
    if (this.ground.storeys?.floors.length > 1) this.layers.push(SIDE_VIEW);
  }

  paintStill(ctx, px, layers) {
    const { recording, ground } = this;
    this.overlays.paintLevel(ctx, px, layers);
    if (recording.flag) ground.paintAt(ctx, recording.flag, () => paintFlagStand(ctx, px, recording.flag));
    if (recording.mode === "deathmatch") return;
    recording.bases.forEach((base, side) => {
      ground.paintAt(ctx, base, () => paintBase(ctx, px, base, side, recording.settings.return_distance));
    });
  }

  /** Where the chosen team last knew of the enemies that it does not know of now. */
  ghosts() {
    const { recording, player } = this;
    return this.bots.flatMap(({ bot, shown }) => {
      const last = !shown && player.sighting(bot);
      return last ? [{ ...last, age: (player.tick - last.tick) * recording.tick_seconds }] : [];
    });
  }

  paint(ctx, px, layers) {
    const { recording, vision, player } = this;
    const { time, tick, selected, viewpoint } = player;
    this.bots = recording.bots.map((number) => recording.botAt(number, time));
    for (const bot of this.bots) bot.shown = player.isShown(bot.bot) && (bot.alive || recording.mode !== "squad");
    for (const bot of this.bots) bot.depth = this.ground.depth(bot);
    const living = this.bots.filter((bot) => bot.alive && bot.shown);
    const ours = living.filter(({ bot }) => player.isOurs(bot));
    const seeing = ours.filter(
      ({ bot, side, depth }) => recording.hasBrain(side) && (!depth.hidden || bot === selected),
    );
    const ghosts = this.ghosts();
    // Bots are drawn larger than life until the zoom catches up.
    const radius = Math.max(
      recording.settings.bot_radius / px,
      recording.members.length > 40 ? 3.5 : clamp(0.85 / px, 6, 8),
    );
    this.reach = (radius + 8) * px;

    if (viewpoint !== null) vision.paintFog(ctx, ours);
    if (layers.has("threat")) {
      const safe = viewpoint ?? this.bots[selected]?.side;
      const enemies = [...living, ...ghosts].filter((bot) => bot.side !== safe && !bot.depth?.hidden);
      vision.paintThreat(ctx, px, enemies);
    }
    if (layers.has("cones")) vision.paintCones(ctx, px, seeing, selected, layers.has("threat"));
    recording.hill?.paint(ctx, px, time);
    if (layers.has("belief")) this.beliefs.paintGuesses(ctx, px, player);
    if (layers.has("noises")) this.beliefs.paintNoises(ctx, px, player);
    this.paintItems(ctx, px, time, viewpoint !== null && ours);
    if (layers.has("trails")) for (const bot of ours) paintTrail(ctx, px, recording, bot, tick);
    if (layers.has("routes")) for (const bot of ours) this.intents.paintRoute(ctx, px, bot, tick);
    for (const bot of this.bots) if (!bot.alive && bot.shown && !bot.depth.hidden) paintDead(ctx, px, bot, radius);
    if (selected !== null) {
      if (player.isOurs(selected) && this.bots[selected].alive)
        this.intents.paintSelected(ctx, px, this.bots, selected, tick, radius);
      const marked = player.sighting(selected);
      if (marked) paintRing(ctx, px, marked, radius);
    }
    for (const ghost of ghosts) paintGhost(ctx, px, ghost, radius);
    paintShots(ctx, px, recording, vision, time, radius);
    const lastIfSelected = (a, b) => (a.bot === selected) - (b.bot === selected) || b.depth.hidden - a.depth.hidden;
    for (const bot of living.sort(lastIfSelected)) {
      paintBot(ctx, px, bot, radius, bot.health / recording.settings.max_health);
    }
    if (recording.names && living.length <= MOST_NAMED) {
      for (const { x, y, bot, side } of living)
        label(ctx, px, x, y, recording.nameOf(bot).slice(0, 20), TEAMS[side], -radius - 11);
    }
    const { carrier, at } = recording.flagAt(tick);
    if (carrier !== undefined) paintFlag(ctx, px, [this.bots[carrier].x, this.bots[carrier].y], radius);
    else if (at) paintFlag(ctx, px, at);
  }

  /** With `watchers`, an item that none of them sees is only a place where one may be. */
  paintItems(ctx, px, time, watchers) {
    for (const { item, at, events } of this.recording.items) {
      if (this.ground.depthOf(at).hidden) continue;
      const taken = latest(events, time);
      const isSeen = !watchers || watchers.some((bot) => encloses(this.vision.cone(bot), at));
      const waited = taken ? (time - taken.tick) / taken.amount : 1;
      const isTimed = waited >= 1 || this.player.isShown(taken.bot, taken.tick);
      paintItem(ctx, px, at, item, isSeen && isTimed ? waited : 0);
    }
  }

  /** The bot that is drawn at a point; a living one, if there is a choice. */
  botNear(x, y, slack = 0) {
    const gap = (bot) => Math.hypot(bot.x - x, bot.y - y);
    const near = [...this.bots.filter((bot) => bot.shown), ...this.ghosts()].filter(
      (bot) => gap(bot) <= this.reach + slack,
    );
    return near.sort((a, b) => b.alive - a.alive || gap(a) - gap(b))[0]?.bot ?? null;
  }

  describe(x, y) {
    const bot = this.botNear(x, y);
    if (bot !== null) return this.recording.nameOf(bot);
    const isHere = (at) => Math.hypot(at[0] - x, at[1] - y) <= this.reach && !this.ground.depthOf(at).hidden;
    const link = this.ground.links.find(({ start }) => isHere(start));
    return this.recording.items.find(({ at }) => isHere(at))?.item ?? link?.kind;
  }
}
