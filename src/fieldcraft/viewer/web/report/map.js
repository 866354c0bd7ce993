// Draws the layers of the level report's map.

import { circle, dashed, fill, inPixels, label, pathOf, stroke, trace, write } from "../map/canvas.js";
import { hatching } from "../map/ground.js";
import { RAMPS } from "../map/heatmap.js";
import { paintBase, paintFlag, paintFlagStand, paintItem, paintZone } from "../map/markers.js";
import { fieldLayer, Overlays } from "../map/overlays.js";
import { alpha, GOLD, LOW_WALL, MINT, TEAMS, VIOLET, VOID, WHITE } from "../map/palette.js";

const LOST = "#ff5d8f";
const ROOM_COLOURS = ["#8fa3c4", "#58c4a3", "#b48ae6", "#c9cf7a", "#e08ab8", "#6cc9d0", "#9b9bf0"]; // neither team's
const USES = {
  cover: [MINT, "cover"],
  ambush: [LOST, "ambush"],
  watch: [GOLD, "watch the traffic"],
  hiding: [VIOLET, "hide"],
  crouch: [LOW_WALL, "duck"],
  high_ground: [WHITE, "look down"],
};

function playLayers({ traffic, lead, red_deaths: red, blue_deaths: blue }) {
  const counts = (ramp, values, reach, signed) => (spots) => spots.ofCounts(values(), ramp, reach, signed);
  const { flow, fire, sides } = RAMPS;
  const leads = (spots) => {
    const most = lead.reduce((a, b) => Math.max(a, Math.abs(b)), 1e-9);
    const scores = lead.map((seconds) => 126 + 75 * Math.sign(seconds) * Math.sqrt(Math.abs(seconds) / most));
    return spots.ofScores(scores, sides);
  };
  const all = () => red.map((count, k) => count + blue[k]);
  const balance = () => blue.map((count, k) => count - red[k]);
  return [
    traffic &&
      fieldLayer(
        "traffic",
        "Traffic",
        "Where bots spent their time",
        flow,
        "quiet to busy",
        counts(flow, () => traffic, 2),
      ),
    red && fieldLayer("deaths", "Deaths", "Where bots fell", fire, "few deaths to many", counts(fire, all, 2.4)),
    red &&
      fieldLayer(
        "balance",
        "Who wins where",
        "Each side's colour marks where more of the other's bots fell",
        sides,
        "blue wins the fights, to red",
        counts(sides, balance, 3, true),
      ),
    lead &&
      fieldLayer(
        "territory",
        "Who gets there first",
        "From the bases, at the speed that the terrain allows",
        sides,
        "blue first, to red first",
        leads,
      ),
  ].filter(Boolean);
}

export class ReportMap {
  constructor(data, ground) {
    Object.assign(this, { data, ground, focus: null });
    this.overlays = new Overlays(data, ground);
    this.outlines = data.outlines.map((shape) => pathOf(shape));
    this.lost = pathOf(data.unreachable);
    const mark = (id, name, about, legend, paint) => ({ id, name, about, legend, paint: paint.bind(this) });
    const spots = Object.keys(data.best).map((use) => USES[use]);
    const sides = (text) => ["red", "blue"].map((name, side) => [TEAMS[side], `${name}${text}`]);
    this.layers = [
      ...playLayers(data.fields),
      mark("rooms", "Rooms", "The spaces between choke points, by number", [], this.paintRooms),
      ...this.overlays.layers.filter(({ id }) => id !== "mesh" || data.walking),
      mark("sight", "Sight lines", "The longest", [[WHITE, "line of sight"]], this.paintSight),
      mark("spots", "Best spots", "For cover, ambush, watching and hiding", spots, this.paintSpots),
      data.routes.length &&
        mark(
          "routes",
          `Ways to the ${data.zones.centres.length ? "zones" : "flag"}`,
          "The quickest",
          sides("'s way"),
          this.paintRoutes,
        ),
      data.falls.sides.length && mark("falls", "Each death", "Up to 3,000", sides(" fell"), this.paintDeaths),
      data.unreachable.counts.length &&
        mark("unreachable", "Out of reach", "Floor that bots cannot get to", [[LOST, "out of reach"]], this.paintLost),
    ].filter(Boolean);
  }

  place(point) {
    return this.ground.place(...point);
  }

  /** Runs `paint` with the point in the page's metres, faintly if it is on a hidden storey. */
  paintAt(ctx, point, paint) {
    const at = this.place(point);
    this.ground.paintAt(ctx, at, () => paint(at));
  }

  isHidden(point) {
    return this.ground.depthOf(this.place(point)).hidden;
  }

  /** Whether some of a room lies on a storey. */
  isOn(room, storey) {
    return !this.ground.storeys || this.data.rooms[room].storeys.includes(storey);
  }

  /** `layers` has `all` and `has(id)`. A `small` map has no labels. */
  paint(ctx, px, layers, small = false) {
    const { data } = this;
    const isPlain = !layers.all.some(({ id, picture }) => picture && layers.has(id));
    this.overlays.paintLevel(
      ctx,
      px,
      layers,
      (storey) => isPlain && layers.has("rooms") && this.tintRooms(ctx, storey),
    );
    for (const { id, paint } of this.layers) if (layers.has(id)) paint?.(ctx, px, small);
    if (!small) for (const [item, point] of data.items) this.paintAt(ctx, point, (at) => paintItem(ctx, px, at, item));
    data.bases.forEach((base, side) => {
      if (base) this.paintAt(ctx, base, (at) => paintBase(ctx, px, at, side, data.reach, !small));
    });
    data.zones.centres.forEach((centre, k) => {
      const name = !small && `zone ${k + 1}`;
      this.paintAt(ctx, centre, (at) => paintZone(ctx, px, at, data.zones.radius, name, GOLD, "next"));
    });
    if (!data.flag) return;
    this.paintAt(ctx, data.flag, (at) => {
      paintFlagStand(ctx, px, at);
      if (!small) paintFlag(ctx, px, at);
    });
  }

  /** Neighbours get different colours. */
  tintRooms(ctx, storey) {
    const chosen = [];
    this.data.neighbours.forEach((neighbours, room) => {
      const order = ROOM_COLOURS.map((_, k) => ROOM_COLOURS[(room + k) % ROOM_COLOURS.length]);
      chosen[room] = order.find((colour) => !neighbours.some((other) => chosen[other] === colour)) ?? order[0];
      if (!this.isOn(room, storey)) return;
      fill(ctx, alpha(chosen[room], this.data.rooms[room].corridor ? 0.14 : 0.3), this.outlines[room]);
      if (this.ground.storeys) stroke(ctx, alpha(WHITE, 0.3), 0.05, this.outlines[room]);
    });
  }

  paintRooms(ctx, px, small) {
    if (!this.ground.storeys) for (const outline of this.outlines) stroke(ctx, alpha(WHITE, 0.3), px, outline);
    this.data.rooms.forEach(({ centre, width, area }, room) => {
      if (!small && !this.isHidden(centre) && width > 20 * px && area > 0.5 * width * width)
        label(ctx, px, ...this.place(centre), room, WHITE, width > 100 * px ? -38 : 0);
    });
  }

  paintSight(ctx, px, small) {
    for (const line of this.data.sight) {
      if (line.every((point) => this.isHidden(point))) continue;
      const [a, b] = line.map((point) => this.place(point));
      trace(ctx, [a, b]);
      stroke(ctx, alpha(WHITE, 0.85), (small ? 0.8 : 1.3) * px);
      for (const end of [a, b]) {
        circle(ctx, ...end, (small ? 1.5 : 3) * px);
        fill(ctx, WHITE);
      }
      const text = `${Math.round(Math.hypot(b[0] - a[0], b[1] - a[1], b.z - a.z))} m`;
      if (!small) label(ctx, px, 0.8 * a[0] + 0.2 * b[0], 0.8 * a[1] + 0.2 * b[1], text, WHITE);
    }
  }

  paintSpots(ctx, px, small) {
    const taken = new Map(); // one spot may be best for several things
    for (const [use, points] of Object.entries(this.data.best)) {
      for (const point of points) {
        if (this.isHidden(point)) continue;
        const before = taken.get(String(point)) ?? 0;
        taken.set(String(point), before + 1);
        inPixels(ctx, px * (small ? 0.45 : 1), ...this.place(point), () => {
          circle(ctx, 12 * before, 0, 7.5);
          stroke(ctx, VOID, 3);
          fill(ctx, USES[use][0]);
          if (!small) write(ctx, USES[use][1][0].toUpperCase(), 12 * before, 0.5, VOID, 10, false);
        });
      }
    }
  }

  paintRoutes(ctx, px, small) {
    this.data.routes.forEach((route, k) => {
      trace(
        ctx,
        route.map((point) => this.place(point)),
      );
      stroke(ctx, alpha(VOID, 0.7), (small ? 3.5 : 6) * px);
      stroke(ctx, TEAMS[k % 2], (small ? 1.5 : 3) * px);
    });
  }

  paintDeaths(ctx, px) {
    const { sides, points, heights } = this.data.falls;
    sides.forEach((side, k) => {
      if (this.ground.depth({ x: points[2 * k], y: points[2 * k + 1], z: heights?.[k] }).hidden) return;
      circle(ctx, points[2 * k], points[2 * k + 1], 1.6 * px);
      fill(ctx, alpha(TEAMS[side], 0.7));
    });
  }

  paintLost(ctx, px) {
    fill(ctx, hatching(ctx, px, alpha(LOST, 0.7)), this.lost);
    stroke(ctx, LOST, px, this.lost);
  }

  /** A frame round what was last clicked in the text. */
  paintFocus(ctx, px) {
    if (!this.focus) return;
    const [left, top, right, bottom] = this.focus;
    ctx.beginPath();
    ctx.roundRect(left - 12 * px, top - 12 * px, right - left + 24 * px, bottom - top + 24 * px, 10 * px);
    dashed(ctx, WHITE, 1.5 * px, [6 * px, 6 * px]);
  }

  describe(x, y) {
    const { probe, storeys } = this.ground;
    const storey = storeys?.of(storeys.topAt(x, y));
    const room = this.outlines.findIndex(
      (outline, k) => this.isOn(k, storey) && probe.isPointInPath(outline, x, y, "evenodd"),
    );
    return room >= 0 && `${this.data.rooms[room].corridor ? "corridor" : "room"} ${room}`;
  }
}
