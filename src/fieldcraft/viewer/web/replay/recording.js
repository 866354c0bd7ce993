// Indexes a recording, so that any moment can be looked up at once. Positions are in the page's metres.
import { TAU } from "../map/canvas.js";
import { Hill } from "./hill.js";

const LONGEST_STEP = 3; // metres in a tick

/** How many of `entries`, which are in order, have happened by `tick`. */
export function countBy(entries, tick) {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries[middle].tick <= tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function latest(entries, tick) {
  return entries[countBy(entries, tick) - 1];
}

/** Those of the `span` ticks up to `time`. */
export function recent(entries, time, span) {
  return entries.slice(countBy(entries, time - span), countBy(entries, time));
}

function rows(table) {
  const columns = Object.entries(table);
  return Array.from(columns[0][1], (_, k) => Object.fromEntries(columns.map(([name, column]) => [name, column[k]])));
}

/** The rows of `owners`, each with the next `count` rows of `parts`. */
function withParts(owners, parts) {
  let end = 0;
  return rows(owners).map((owner) => {
    end += owner.count;
    return { ...owner, parts: parts.slice(end - owner.count, end) };
  });
}

/** One entry for each time that a team looked ahead, with the `plan` that it chose and the `scores` of all. */
function choicesOf(tried) {
  const choices = [];
  for (const { tick, plan, score, chosen } of tried) {
    if (choices.at(-1)?.tick !== tick) choices.push({ tick, plan, scores: [] });
    choices.at(-1).scores[plan] = score;
    if (chosen) choices.at(-1).plan = plan;
  }
  return choices;
}

export class Recording {
  constructor({ header, ticks, tables, hill }, ground) {
    Object.assign(this, header, { ticks, ground, frames: tables.frames });
    this.bots = Array.from({ length: this.frames.x.length / (ticks + 1) }, (_, bot) => bot);
    // The bots of a squad in someone's own game have names. Its smaller side is padded with bots that are never there.
    this.mode = header.names ? "squad" : header.settings.mode;
    this.members = this.bots.filter((bot) => header.names?.[bot] !== null);
    this.hasRespawns = this.mode !== "ctf";
    this.hill = hill && new Hill(hill, header, ground);
    const place = ({ x, y, z }) => ground.place(x, y, z);
    this.bases = (header.bases ?? []).map((point) => ground.place(...point));
    this.flag = header.flag && ground.place(...header.flag);

    this.events = rows(tables.events).map((row) => ({ ...row, kind: this.words.events[row.kind], at: place(row) }));
    this.shots = this.eventsOf("shot");
    this.kills = this.eventsOf("kill");
    this.flagEvents = this.eventsOf("pickup", "drop", "capture");
    this.decisions = this.byBot(this.eventsOf("decision"));
    const { accuracy_falloff, cover_factor, max_damage } = header.settings;
    const hasMissed = this.mode !== "squad" && max_damage > 0 && this.shots.some(({ amount }) => amount === 0);
    this.canMiss = accuracy_falloff > 0 || cover_factor < 1 || hasMissed;
    for (const shot of this.shots) shot.missed = this.canMiss && shot.amount === 0;
    this.hitsBy = this.byBot(this.shots.filter(({ missed }) => !missed));
    this.shotsBy = this.byBot(this.shots);
    this.killsBy = this.byBot(this.kills);
    this.deathsOf = this.byBot(this.kills, "other");
    const waypoints = rows(tables.waypoints).map(({ x, y, z }) => Object.assign([x, y], { z }));
    this.routes = this.byBot(withParts(tables.routes, waypoints));
    this.picks = this.byBot(withParts(tables.picks, rows(tables.scores)).map((pick) => ({ ...pick, at: place(pick) })));
    this.noises = rows(tables.noises).map((noise) => ({ ...noise, at: place(noise) }));
    this.choices = [0, 1].map((side) => choicesOf(rows(tables.plans).filter((row) => row.side === side)));
    const itemEvents = this.eventsOf("item");
    this.items = header.items.map(({ item, position }, number) => ({
      item,
      at: ground.place(...position),
      events: itemEvents.filter((event) => event.other === number),
    }));
  }

  eventsOf(...kinds) {
    return this.events.filter((event) => kinds.includes(event.kind));
  }

  byBot(entries, key = "bot") {
    const lists = this.bots.map(() => []);
    for (const entry of entries) lists[entry[key]]?.push(entry);
    return lists;
  }

  sideOf(bot) {
    return 2 * bot < this.bots.length ? 0 : 1;
  }

  nameOf(bot) {
    return this.names?.[bot] ?? `${this.sideOf(bot) ? "Blue" : "Red"} ${bot}`;
  }

  /** Whether a side's senses and decisions were recorded. Those of a squad's enemies belong to the game. */
  hasBrain(side) {
    return this.mode !== "squad" || side === 0;
  }

  /** Undefined for a column that only scenes, links or low walls need. */
  value(column, bot, tick) {
    return this.frames[column]?.[bot * (this.ticks + 1) + tick];
  }

  isAlive(bot, tick) {
    return this.value("health", bot, tick) > 0;
  }

  position(bot, tick) {
    return this.ground.place(this.value("x", bot, tick), this.value("y", bot, tick), this.value("z", bot, tick));
  }

  /** How a bot is crossing a link, such as by a "jump"; undefined if it is on foot. */
  crossing(bot, tick) {
    return this.words.crossings?.[this.value("crossing", bot, tick)];
  }

  /** Whether a bot gets from this tick to the next in no time. */
  teleports(bot, tick) {
    if (!this.frames.crossing || tick >= this.ticks) return false;
    const [from, to] = [this.position(bot, tick), this.position(bot, tick + 1)];
    return Math.hypot(to[0] - from[0], to[1] - from[1], to.z - from.z) > LONGEST_STEP;
  }

  /** A bot at a time, which may lie between two ticks. */
  botAt(bot, time) {
    const tick = Math.floor(time);
    const alive = this.isAlive(bot, tick);
    const next = Math.min(tick + 1, this.ticks);
    const stays = alive && (this.mode !== "squad" || this.isAlive(bot, next)); // none glides in or out
    const then = stays && !this.teleports(bot, tick) ? next : tick;
    const [from, to] = [this.position(bot, tick), this.position(bot, then)];
    const [[x0, y0], [x1, y1]] = [from, to];
    const heading = this.value("heading", bot, tick);
    const turn = ((this.value("heading", bot, then) - heading + 1.5 * TAU) % TAU) - TAU / 2;
    return {
      bot,
      alive,
      side: this.sideOf(bot),
      x: x0 + (x1 - x0) * (time - tick),
      y: y0 + (y1 - y0) * (time - tick),
      z: from.z + (to.z - from.z) * (time - tick),
      crouching: this.value("crouching", bot, tick) > 0,
      crossing: this.crossing(bot, tick),
      heading: (heading + turn * (time - tick)) * Math.sign(this.ground.factor[1]),
      health: this.value("health", bot, tick),
      behaviour: this.words.behaviours[this.value("behaviour", bot, tick)],
      known: this.value("known", bot, tick) > 0,
      role: this.teams[this.sideOf(bot)].roles[this.value("role", bot, tick) - 1],
      weapon: this.weapons[this.value("weapon", bot, tick)],
      boosted: this.value("boosted", bot, tick) > 0,
    };
  }

  /** The latest tick of a bot's present life on which the other team knew where it was; -1 if there is none. */
  lastKnown(bot, tick, since = 0) {
    let then = tick;
    while (then >= since && this.isAlive(bot, then) && !this.value("known", bot, then)) then--;
    return then >= since && this.isAlive(bot, then) ? then : -1;
  }

  /** The latest of a bot's decisions, routes or picks, unless it has died since. */
  current(lists, bot, tick) {
    const entry = latest(lists[bot], tick);
    const death = latest(this.deathsOf[bot], tick);
    return entry && !(death && death.tick >= entry.tick) ? entry : undefined;
  }

  /** The decision that a bot is acting on. An order from code overrules one, and may have left no record. */
  decisionAt(bot, tick) {
    const decision = this.current(this.decisions, bot, tick);
    const rule = this.ruleOf(decision);
    return rule && rule.behaviour !== this.words.behaviours[this.value("behaviour", bot, tick)] ? undefined : decision;
  }

  ruleOf(decision) {
    return decision && this.teams[this.sideOf(decision.bot)].rules[decision.rule];
  }

  triggersOf(decision) {
    return this.words.triggers.filter((_, bit) => (decision.amount >> bit) & 1);
  }

  /** `{carrier}` or `{at}`, with the event that left the flag so. */
  flagAt(tick) {
    const event = latest(this.flagEvents, tick);
    return event && event.kind !== "drop" ? { event, carrier: event.bot } : { event, at: event?.at ?? this.flag };
  }

  /** A team follows its first plan until it has looked ahead. */
  planAt(side, tick) {
    const choice = latest(this.choices[side], tick);
    return { plan: choice?.plan ?? 0, choice };
  }

  /** Whole seconds on the hill, and kills in deathmatch; otherwise the bots that are there. */
  score(side, tick) {
    if (this.hill) return Math.floor(this.hill.score(side, tick) + 1e-6);
    const count = (bot) =>
      this.mode === "deathmatch" ? countBy(this.killsBy[bot], tick) : Number(this.isAlive(bot, tick));
    return this.bots.reduce((sum, bot) => sum + (this.sideOf(bot) === side ? count(bot) : 0), 0);
  }

  clock(tick) {
    const tenths = Math.round(tick * this.tick_seconds * 10);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  }

  /** The box that the match was played in. */
  bounds() {
    const points = [...this.bases, ...(this.flag ? [this.flag] : []), ...(this.hill?.centres ?? [])];
    const stride = Math.ceil((this.ticks * this.bots.length + 1) / 4000);
    for (const bot of this.members) {
      for (let t = 0; t <= this.ticks; t += stride) if (this.isAlive(bot, t)) points.push(this.position(bot, t));
    }
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  }
}
