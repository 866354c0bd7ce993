// Orange-red against sky blue differ along the axis that red-green colour blindness keeps. Shapes differ too.
export const TEAMS = ["#ff7a4d", "#55b4ff"];
export const SIDES = ["red", "blue"];
export const VOID = "#0b0e14";
export const FLOOR = "#323c4d";
export const RIM = "#8493ad";
export const PIT = "#10293a";
export const DOOR = "#d9a066";
export const GOLD = "#ffd84d";
export const WHITE = "#f4f7fb";
export const MINT = "#5fdcae";
export const VIOLET = "#d3a6ff";
export const LINK = "#c9a0ff";
export const LOW_WALL = "#c2ae82";
const HEIGHTS = ["#222b3a", "#3b485d", "#6a768a"];

export function alpha(colour, opacity) {
  const byte = Math.round(255 * Math.min(1, Math.max(0, opacity)));
  return colour + byte.toString(16).padStart(2, "0");
}

export function channels(colour) {
  return colour.match(/\w\w/g).map((pair) => Number.parseInt(pair, 16));
}

export function blend(from, to, share) {
  const ends = channels(to);
  const mixed = channels(from).map((value, k) => Math.round(value + (ends[k] - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** Lighter the higher the ground, from a share of 0 to 1. */
export function heightColour(share) {
  const along = 2 * Math.min(1, Math.max(0, share));
  return along < 1 ? blend(HEIGHTS[0], HEIGHTS[1], along) : blend(HEIGHTS[1], HEIGHTS[2], along - 1);
}

/** Browner the slower the ground, and greener the quicker. */
export function terrainColour(cost) {
  const share = Math.sqrt(Math.min(1, Math.abs(Math.log2(cost)) / 2.5));
  const full = channels(cost > 1 ? "#66593a" : "#35705f");
  return `rgb(${channels(FLOOR).map((plain, k) => Math.round(plain + (full[k] - plain) * share))})`;
}
