// Collect the coins while three bots hunt you. The page has the level, the physics and the rules, and no AI of its
// own: in each frame it tells a Squad where everybody is, and is told what each hunter wants to do.

// Metres, seconds and degrees. A noise is how many metres of walking it carries.
const [WIDTH, HEIGHT, RADIUS, SNEAK, RUN, RUN_NOISE, COIN_NOISE] = [40, 24, 0.4, 3, 6.5, 16, 30];
const SENSES = { speed: 3, sight_range: 11, view_angle: 90, shoot_range: 9 };
// biome-ignore format: left, top, width and height
const WALLS = [
  [8, 0, 1, 7], [8, 10, 1, 7], [0, 16, 5, 1], [13, 5, 8, 1], [13, 6, 1, 4], [25, 0, 1, 8], [29, 7, 7, 1],
  [18, 10, 4, 4], [13, 18, 9, 1], [13, 19, 1, 5], [26, 12, 1, 8], [27, 15, 5, 1], [35, 15, 5, 1], [3, 6, 2, 2],
  [31, 19, 2, 2], [31, 2, 2, 2], [12, 13, 2, 2],
];
// biome-ignore format: points
const COINS = [[3, 12], [16, 8], [16, 21], [37, 3], [37, 21]];
const TEAM = `
extends = "sentry"

[[rule]]
name = "hunt"
before = "give up"
behaviour = "move"
target = "search"
`;
const BARKS = { suspicious: "What was that?", spotted: "There!", lost: "Lost them.", flanking: "I'll go round." };

const corners = ([x, y, w, h]) => [x, x + w, x + w, x].map((each, k) => [each, k < 2 ? y : y + h]);
const along = ([x, y], [dx, dy], times) => [x + dx * times, y + dy * times];
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const held = new Set();
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const form = document.querySelector("form");
let [game, showsBelief] = [null, false];

function newGame() {
  const hunter = (x, y) => ({ position: [x, y], facing: [-1, 0] });
  const bots = { Ann: hunter(38, 11), Bob: hunter(28, 3), Cy: hunter(29, 22) };
  const you = { position: [2, 2], health: 1 };
  return { bots, you, coins: COINS, time: 0, intents: {}, views: [], noises: [], barks: {}, shots: {} };
}

/** All that the AI needs, once for the level and then once for each frame. */
async function play(url) {
  const server = await globalThis.Fieldcraft.connect(url);
  form.hidden = true;
  say("Getting ready. The first time, the server compiles for a minute.");
  const level = { floor: corners([0, 0, WIDTH, HEIGHT]), walls: WALLS.map(corners), y_down: true };
  const { navigator } = await server.call("navigator.create", { level, radius: RADIUS });
  for (let seed = 0; ; seed++) {
    const { squad } = await server.call("squad.create", { navigator, team: TEAM, skill: "normal", seed, ...SENSES });
    const next = newGame();
    await think(server, navigator, squad, next, 1 / 60);
    game = next;
    for (let then = await nextFrame(); !game.isAbandoned; ) {
      const now = await nextFrame();
      const dt = clamp(now - then, 0.001, 0.1); // a hidden tab gets no frames, and so pauses the game
      then = now;
      if (!outcome()) move(dt);
      if (!outcome()) await think(server, navigator, squad, game, dt);
      draw();
    }
    await server.call("squad.close", { squad });
  }
}

/** One message: the squad's update, and what the page draws of its mind. */
async function think(server, navigator, squad, state, dt) {
  const cone = { navigator, within: SENSES.sight_range, angle: SENSES.view_angle };
  const view = ({ position, facing }) => ["navigator.visibility_polygon", { ...cone, point: position, facing }];
  const [{ intents, alerts }, belief, ...views] = await server.batch([
    ["squad.update", { squad, dt, bots: state.bots, enemies: { you: state.you }, noises: state.noises.splice(0) }],
    showsBelief ? ["squad.belief", { squad, enemy: "you" }] : ["server.ping"],
    ...Object.values(state.bots).map(view),
  ]);
  Object.assign(state, { intents, belief, views });
  for (const { bot, kind } of alerts) if (BARKS[kind]) state.barks[bot] = { text: BARKS[kind], at: state.time };
}

function nextFrame() {
  return new Promise((resolve) => requestAnimationFrame((milliseconds) => resolve(milliseconds / 1000)));
}

function outcome() {
  if (game.you.health <= 0) return "They got you.";
  return game.coins.length ? null : "You got away with it.";
}

function move(dt) {
  const { you, bots, intents, shots } = game;
  const axis = (less, more) => more.some((key) => held.has(key)) - less.some((key) => held.has(key));
  const way = [axis(["KeyA", "ArrowLeft"], ["KeyD", "ArrowRight"]), axis(["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"])];
  const [length, runs] = [Math.hypot(...way), held.has("ShiftLeft") || held.has("ShiftRight")];
  game.time += dt;
  if (length) you.position = slide(you.position, way, ((runs ? RUN : SNEAK) * dt) / length);
  if (length && runs && game.time % 0.4 < dt) game.noises.push([you.position, RUN_NOISE]);
  const left = game.coins.filter((coin) => apart(coin, you.position) > 2 * RADIUS);
  if (left.length < game.coins.length) game.noises.push([you.position, COIN_NOISE]);
  game.coins = left;

  for (const [name, { velocity, facing, shoot, aim }] of Object.entries(intents)) {
    const position = slide(bots[name].position, velocity, dt);
    bots[name] = { position, facing };
    if (shoot && game.time > (shots[name]?.at ?? -1) + 0.8) {
      shots[name] = { at: game.time, ends: [position, along(position, aim, apart(position, you.position))] };
      if (apart(shots[name].ends[1], you.position) < RADIUS) you.health = Math.max(you.health - 0.25, 0);
    }
  }
}

/** All the physics there is: a disc is pushed out of boxes. Short steps keep its centre outside them. */
function slide(start, velocity, seconds) {
  let at = start;
  for (let step = 0; step < 4; step++) {
    at = along(at, velocity, seconds / 4);
    for (const [x, y, w, h] of WALLS) {
      const near = [clamp(at[0], x, x + w), clamp(at[1], y, y + h)];
      if (apart(at, near) < RADIUS) at = along(near, along(at, near, -1), RADIUS / apart(at, near));
    }
    at = [clamp(at[0], RADIUS, WIDTH - RADIUS), clamp(at[1], RADIUS, HEIGHT - RADIUS)];
  }
  return at;
}

function draw() {
  const { you, bots, intents, time } = game;
  pen.setTransform(canvas.width / WIDTH, 0, 0, canvas.height / HEIGHT, 0, 0);
  fill("#cfcabc", [corners([0, 0, WIDTH, HEIGHT])]);
  Object.keys(bots).forEach((name, k) => {
    const { awareness } = intents[name];
    fill(awareness === 1 ? "#f0a79c" : awareness ? "#f3dc8c" : "#f4f0e4", game.views[k].polygons.flat());
  });
  fill("#343a46", WALLS.map(corners));
  for (const [k, point] of game.belief.points?.entries() ?? []) {
    disc("#7b3fb599", point, clamp(2 * Math.sqrt(game.belief.chances[k]), 0.08, 0.8));
  }
  for (const coin of game.coins) disc("#c98f00", coin, 0.3);
  for (const { at, ends } of Object.values(game.shots)) {
    if (time < at + 0.1) fill("#d6453d", [[ends[0], along(ends[1], [1, 1], 0.08), along(ends[1], [1, -1], 0.08)]]);
  }
  disc("#2f6fd0", you.position, RADIUS);
  for (const [name, { position }] of Object.entries(bots)) {
    disc("#d6453d", position, RADIUS);
    if (time < game.barks[name]?.at + 2) label(game.barks[name].text, position, -0.7);
    if (showsBelief) label(intents[name].rule, position, 1.1);
  }
  const coins = `${COINS.length - game.coins.length} of ${COINS.length}`;
  say(`${outcome() ?? "Collect the coins."} Coins: ${coins}. Health: ${100 * you.health}%.`);
}

function fill(colour, rings) {
  pen.beginPath();
  for (const ring of rings) for (const [k, [x, y]] of ring.entries()) k ? pen.lineTo(x, y) : pen.moveTo(x, y);
  pen.fillStyle = colour;
  pen.fill("evenodd");
}

function disc(colour, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

function label(text, [x, y], below) {
  const zoom = canvas.width / WIDTH;
  const at = [clamp(x, 2.5, WIDTH - 2.5) * zoom, clamp(y + below, 0.6, HEIGHT - 0.2) * zoom];
  pen.save();
  pen.resetTransform();
  Object.assign(pen, { font: "15px system-ui", textAlign: "center", lineWidth: 4, lineJoin: "round" });
  Object.assign(pen, { strokeStyle: "#fff", fillStyle: "#23272f" });
  pen.strokeText(text, ...at);
  pen.fillText(text, ...at);
  pen.restore();
}

function say(text) {
  const status = document.querySelector("#status");
  if (status.textContent !== text) status.textContent = text;
}

addEventListener("keydown", (event) => {
  if (!game || !form.hidden || event.ctrlKey || event.metaKey) return;
  held.add(event.code);
  if (event.code.startsWith("Arrow")) event.preventDefault();
  if (event.code === "KeyB" && !event.repeat) showsBelief = !showsBelief;
  if (event.code === "KeyR" && !event.repeat) game.isAbandoned = true;
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  play(form.elements.url.value.trim()).catch((error) => {
    form.hidden = false;
    say(error.message);
  });
});
const pageOrigin = location.protocol === "file:" ? "null" : location.origin;
document.querySelector("#command").textContent = `fieldcraft serve --allow-origin ${pageOrigin}`;
