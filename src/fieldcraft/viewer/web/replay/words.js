// How the match is put into words.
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

export function botName(story, bot) {
  return el(`b.${SIDES[story.sideOf(bot)]}`, story.nameOf(bot));
}

/** An event as nodes and text. */
export function tell(story, { kind, bot, other }) {
  if (kind === "kill")
    return [botName(story, bot), story.isDeathmatch ? " killed " : " eliminated ", botName(story, other)];
  if (kind === "item") return [botName(story, bot), ` took the ${spaced(story.items[other].item)}`];
  return [botName(story, bot), DEEDS[kind]];
}

/** The result as nodes and text. */
export function verdict({ result, teams }, named = true) {
  if (!result) return ["The recording ends here"];
  const how = result.reason.includes("limit") ? `at the ${spaced(result.reason)}` : `by ${spaced(result.reason)}`;
  if (!result.winner) return [`A draw ${how}`];
  const { name } = teams[SIDES.indexOf(result.winner)];
  return [
    el(`b.${result.winner}`, `${result.winner === "red" ? "Red" : "Blue"}${named ? ` (${name})` : ""}`),
    ` wins ${how}`,
  ];
}
