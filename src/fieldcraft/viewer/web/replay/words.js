// Puts the match into words.
import { el, spaced } from "../dom.js";
import { SIDES } from "../map/palette.js";

export const BEHAVIOUR_COLOURS = {
  attack: "#ff8fa3",
  defend: "#5fdcae",
  move: "#93a0b5",
  flee: "#ffd84d",
  camp: "#d3a6ff",
  sneak: "#7fe3f0",
};

const DEEDS = { pickup: " took the flag", drop: " dropped the flag", capture: " captured the flag" };

export function botName(recording, bot) {
  return el(`b.${SIDES[recording.sideOf(bot)]}`, recording.nameOf(bot));
}

/** An event as nodes and text. */
export function tell(recording, { kind, bot, other }) {
  if (kind === "zone") return [`Zone ${other + 1} goes live`];
  if (kind === "came" || kind === "went") return [botName(recording, bot), kind === "came" ? " came in" : " left"];
  if (kind === "kill")
    return [botName(recording, bot), recording.hasRespawns ? " killed " : " eliminated ", botName(recording, other)];
  if (kind === "item") return [botName(recording, bot), ` took the ${spaced(recording.items[other].item)}`];
  return [botName(recording, bot), DEEDS[kind]];
}

/** The result as nodes and text. */
export function verdict({ result, teams, hill, ticks }, named = true) {
  if (!result) return ["The recording ends here"];
  let how = result.reason.includes("limit") ? `at the ${spaced(result.reason)}` : `by ${spaced(result.reason)}`;
  if (hill && result.reason === "time_limit") {
    const [less, more] = [0, 1].map((side) => hill.score(side, ticks)).sort((a, b) => a - b);
    how = `on the hill, ${more.toFixed(1)} s to ${less.toFixed(1)} s`;
  }
  if (!result.winner) return [`A draw ${how}`];
  const { name } = teams[SIDES.indexOf(result.winner)];
  return [
    el(`b.${result.winner}`, `${result.winner === "red" ? "Red" : "Blue"}${named ? ` (${name})` : ""}`),
    ` wins ${how}`,
  ];
}
