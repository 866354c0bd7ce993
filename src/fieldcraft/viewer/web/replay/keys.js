// Binds the keys, and lists them in the help.
import { byId, el } from "../dom.js";
import { countBy } from "./recording.js";

/** Whether a key is one that works the control that has the focus. Shift with an arrow is always the page's. */
function isForControl({ target, key, shiftKey }) {
  if (target.matches?.("button")) return key === " ";
  return target.matches?.("input") && !shiftKey && /^(Arrow|Home|End)/.test(key);
}

function storeyKeys(picker) {
  return [
    [", .", "a storey down or up", { ",": () => picker.step(-1), ".": () => picker.step(1) }],
    ["G", "the selected bot's storey, or all", { g: () => picker.choose(picker.choice === "auto" ? "all" : "auto") }],
  ];
}

export function listenForKeys(recording, player, view, layers, picker) {
  const marks = [...recording.kills, ...recording.flagEvents, ...(recording.hill?.events ?? [])].sort(
    (a, b) => a.tick - b.tick,
  );
  const goTo = (tick) => player.step(tick - player.tick);
  const second = Math.round(1 / recording.tick_seconds);
  const cycle = (step) => {
    const { members } = recording;
    const now = player.selected === null ? (step > 0 ? -1 : 0) : members.indexOf(player.selected);
    player.select(members.at((now + step) % members.length) ?? null);
  };
  const nextViewpoint = () =>
    player.set({ viewpoint: player.viewpoint === null ? 0 : player.viewpoint || !recording.hasBrain(1) ? null : 1 });
  const help = () => (byId("help").open ? byId("help").close() : byId("help").showModal());
  const groups = [
    ["Space", "play or pause", { " ": () => player.toggle() }],
    [
      "← →",
      "one tick; with Shift, one second",
      {
        arrowleft: (shift) => player.step(shift ? -second : -1),
        arrowright: (shift) => player.step(shift ? second : 1),
      },
    ],
    [
      "P N",
      "previous or next kill, flag event or new zone",
      {
        p: () => goTo(marks[countBy(marks, player.tick - 1) - 1]?.tick ?? 0),
        n: () => goTo(marks[countBy(marks, player.tick)]?.tick ?? recording.ticks),
      },
    ],
    ["Home End", "the start or the end", { home: () => goTo(0), end: () => goTo(recording.ticks) }],
    [
      "[ ]",
      "slower or faster",
      { "[": () => player.setSpeed(player.speed / 2), "]": () => player.setSpeed(player.speed * 2) },
    ],
    ["↑ ↓", "select a bot", { arrowup: () => cycle(-1), arrowdown: () => cycle(1) }],
    ["F", "follow it", { f: () => player.set({ following: !player.following && player.selected !== null }) }],
    ["Esc", "select none", { escape: () => player.select(null) }],
    ["K", "what red knows, what blue knows, or everything", { k: nextViewpoint }],
    [
      "+ − 0",
      "zoom in, zoom out, fit",
      {
        "+": () => view.zoomBy(1.5),
        "=": () => view.zoomBy(1.5),
        "-": () => view.zoomBy(1 / 1.5),
        0: () => view.fit(),
      },
    ],
    [
      "W A S D",
      "pan",
      { w: () => view.pan(0, 60), a: () => view.pan(60, 0), s: () => view.pan(0, -60), d: () => view.pan(-60, 0) },
    ],
    ...(picker ? storeyKeys(picker) : []),
    ...layers.all.map(({ id, name, key }) => [
      key.toUpperCase(),
      name.toLowerCase(),
      { [key]: () => layers.toggle(id) },
    ]),
    ["?", "this list", { "?": help }],
  ];
  const actions = new Map(groups.flatMap(([, , bound]) => Object.entries(bound)));
  byId("keys").append(...groups.flatMap(([keys, meaning]) => [el("dt", el("kbd", keys)), el("dd", meaning)]));
  byId("ask").onclick = help;

  addEventListener("keydown", (event) => {
    const action = actions.get(event.key.toLowerCase());
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (!action || isShortcut || isForControl(event) || (byId("help").open && action !== help)) return;
    event.preventDefault();
    action(event.shiftKey);
  });
  // What the pointer has pressed gives up the focus, so that Space plays and does not press it again.
  addEventListener("click", ({ detail, target }) => detail && target.closest("button, #scrub")?.blur());
}
