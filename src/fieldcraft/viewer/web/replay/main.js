// Puts the replay page together.
import { run } from "../data.js";
import { byId, el } from "../dom.js";
import { Ground } from "../map/ground.js";
import { Layers } from "../map/layers.js";
import { StoreyPicker } from "../map/storey_picker.js";
import { MapView } from "../map/view.js";
import { Inspector } from "./inspector.js";
import { listenForKeys } from "./keys.js";
import { Link } from "./link.js";
import { PlanPanel } from "./plans.js";
import { Player } from "./player.js";
import { Recording } from "./recording.js";
import { Scene } from "./scene.js";
import { Scoreboard } from "./scoreboard.js";
import { paintSideView } from "./side_view.js";
import { Timeline } from "./timeline.js";

const SURROUNDINGS = 10; // metres shown round the action

/** The part of a large level that the match used; nothing if that is much of it. */
function homeOf(recording) {
  const [width, height] = recording.ground.size;
  const [x0, y0, x1, y1] = recording.bounds();
  const [left, top] = [x0, y0].map((least) => Math.max(0, least - SURROUNDINGS));
  const [right, bottom] = [Math.min(width, x1 + SURROUNDINGS), Math.min(height, y1 + SURROUNDINGS)];
  const isSmall = right - left < 0.75 * width || bottom - top < 0.75 * height;
  return isSmall && Math.max(width, height) > 120 && left < right && top < bottom
    ? [left, top, right, bottom]
    : undefined;
}

function viewpointChips(player) {
  const chips = [
    [null, "button.chip", "All", "Show everything"],
    [0, "button.chip.red", "Red", "Show only what red knows"],
    [1, "button.chip.blue", "Blue", "Show only what blue knows"],
  ]
    .filter(([side]) => side === null || player.recording.hasBrain(side))
    .map(([viewpoint, spec, name, about]) => {
      const onclick = () => player.set({ viewpoint });
      return [viewpoint, el(spec, name, { id: `known-${name.toLowerCase()}`, title: `${about} (K)`, onclick })];
    });
  byId("viewpoints").append(...chips.map(([, chip]) => chip));
  return {
    update() {
      for (const [viewpoint, chip] of chips) chip.ariaPressed = viewpoint === player.viewpoint;
    },
  };
}

function main(data) {
  const ground = new Ground(data.ground);
  const recording = new Recording(data, ground);
  const player = new Player(recording, update);
  const scene = new Scene(data, recording, player);
  const repaint = () => {
    view.repaint();
    link.update();
  };
  const layers = new Layers(scene.layers, byId("layers"), byId("legend"), repaint);
  const view = new MapView(byId("map"), ground, {
    home: homeOf(recording),
    paintStill: (ctx, px) => scene.paintStill(ctx, px, layers),
    paint(ctx, px) {
      scene.paint(ctx, px, layers);
      const shown = scene.bots.filter((bot) => bot.alive && bot.shown);
      if (layers.has("side")) paintSideView(ctx, view, recording, shown, player);
    },
    click: (x, y, slack) => player.select(scene.botNear(x, y, slack)),
    isClickable: (x, y) => scene.botNear(x, y) !== null,
    describe: (x, y) => scene.describe(x, y),
    panned: () => player.set({ following: false }),
  });
  const picker =
    ground.storeys?.floors.length > 1 ? new StoreyPicker(byId("map"), ground.storeys, repaint, true) : null;
  const link = new Link(player, layers, picker);
  const timeline = new Timeline(recording, player);
  const inspector = new Inspector(recording, player, scene);
  const panels = [
    new PlanPanel(recording, player),
    inspector,
    new Scoreboard(recording, player),
    timeline,
    viewpointChips(player),
    link,
  ];
  let shown = "";

  function update() {
    const { tick, playing, speed, selected, viewpoint, following } = player;
    const followed = following && player.sighting(selected);
    if (followed) view.camera.lookAt(followed.x, followed.y);
    picker?.follow(selected === null ? undefined : player.sighting(selected)?.z);
    timeline.move();
    view.request();
    const state = [tick, playing, speed, selected, viewpoint, following].join();
    if (state !== shown) for (const panel of panels) panel.update();
    if (state !== shown) picker?.mark(recording.members.map((bot) => player.sighting(bot)).filter((bot) => bot?.alive));
    shown = state;
  }

  listenForKeys(recording, player, view, layers, picker);
  if (!link.read() && !matchMedia("(prefers-reduced-motion: reduce)").matches) player.play();
  view.resize();
  view.draw();
  // `story` is the name that scripts written for the first pages use.
  return { recording, story: recording, player, scene, view, layers, picker };
}

run(main);
