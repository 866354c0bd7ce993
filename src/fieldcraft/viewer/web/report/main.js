// Makes the level report's maps: a large one to explore, and a gallery of small ones.
import { run } from "../data.js";
import { byId, clamp, el } from "../dom.js";
import { Camera } from "../map/camera.js";
import { newCanvas } from "../map/canvas.js";
import { Ground } from "../map/ground.js";
import { Layers } from "../map/layers.js";
import { VOID } from "../map/palette.js";
import { StoreyPicker } from "../map/storey_picker.js";
import { MapView } from "../map/view.js";
import { ReportMap } from "./map.js";

const GALLERY = ["traffic", "deaths", "balance", "territory,routes", "exposure,sight", "cover,spots"];
const FROM_PLAY = ["traffic", "deaths", "balance"];
const SMALL_WIDTH = 370; // pixels
const SURROUNDINGS = 12; // metres shown round a place

function widened([left, top, right, bottom]) {
  return [left - SURROUNDINGS, top - SURROUNDINGS, right + SURROUNDINGS, bottom + SURROUNDINGS];
}

/** The box in which bots walked, if that is a small part of the level. */
function playedBox(map) {
  const { x, y } = map.overlays.spots;
  const trodden = (values) => values.filter((_, spot) => map.data.fields.traffic?.[spot] > 0).sort();
  const [xs, ys] = [trodden(x), trodden(y)];
  const box = widened([xs[0], ys[0], xs.at(-1), ys.at(-1)]);
  return (box[2] - box[0]) * (box[3] - box[1]) < 0.5 * map.ground.size[0] * map.ground.size[1] ? box : undefined;
}

function thumbnail(map, ids, aspect, box) {
  const { name, about } = map.layers.find(({ id }) => id === ids[0]);
  const camera = Object.assign(new Camera(map.ground.size), { width: SMALL_WIDTH, height: SMALL_WIDTH / aspect });
  camera.fit(box ?? camera.whole);
  const canvas = newCanvas(2 * camera.width, 2 * camera.height);
  const ctx = canvas.getContext("2d");
  ctx.fillStyle = VOID;
  ctx.fillRect(0, 0, canvas.width, canvas.height);
  ctx.scale(2, 2);
  ctx.translate(...camera.toScreen(0, 0));
  ctx.scale(camera.zoom, camera.zoom);
  ctx.lineJoin = "round";
  map.paint(ctx, 1 / camera.zoom, { all: map.layers, has: (id) => ids.includes(id) }, true);
  const card = el("section.card", el("h2", name), el("p.muted.small", about), canvas, { tabIndex: 0 });
  card.dataset.layers = ids;
  return card;
}

function main(data) {
  const ground = new Ground(data.ground);
  const map = new ReportMap(data, ground);
  const aspect = clamp(ground.size[0] / ground.size[1], 1, 2.4);
  const played = playedBox(map);
  byId("map").style.aspectRatio = aspect;
  const layers = new Layers(map.layers, byId("marks"), byId("legend"), () => {
    map.focus = null;
    view.repaint();
  });
  byId("floors").append(...layers.buttons.filter((_, k) => map.layers[k].picture));
  const view = new MapView(byId("map"), ground, {
    scrolls: true,
    paintStill: (ctx, px) => map.paint(ctx, px, layers),
    paint: (ctx, px) => map.paintFocus(ctx, px),
    describe: (x, y) => map.describe(x, y),
  });
  const hasStoreys = ground.storeys?.floors.length > 1;
  const picker = hasStoreys ? new StoreyPicker(byId("map"), ground.storeys, () => view.repaint()) : null;
  layers.set(["rooms", "chokes", "unreachable", "links"]);

  for (const ids of GALLERY.map((names) => names.split(","))) {
    if (!map.layers.some(({ id }) => id === ids[0])) continue;
    byId("gallery").append(thumbnail(map, ids, aspect, FROM_PLAY.includes(ids[0]) ? played : undefined));
  }
  for (const node of document.querySelectorAll("[data-layers]")) {
    node.onclick = () => {
      const ids = node.dataset.layers.split(",");
      layers.set(ids);
      map.focus = node.dataset.box ? node.dataset.box.split(",").map(Number) : null;
      if (map.focus?.length > 4) picker?.choose(ground.storeys.of(map.focus[4]));
      view.fit(map.focus ? widened(map.focus) : (FROM_PLAY.includes(ids[0]) && played) || view.camera.whole);
      byId("explorer").scrollIntoView({ behavior: "smooth", block: "nearest" });
    };
    node.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      node.click();
    };
  }
  view.draw();
  // `plan` is the name that scripts written for the first pages use.
  return { map, plan: map, view, layers, picker };
}

run(main);
