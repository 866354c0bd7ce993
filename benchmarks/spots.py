"""Whether the analysis' `watch` and `ambush` spots are good to hold, found out by play.

python -m benchmarks.spots [tactical] [places] [classic]

In each duel a defender stands on a spot, and an attacker walks from one of the level's key places to another. Whoever
learns of the other fights. Every spot meets the same journeys, and its defender faces where most of them come into
sight. The part `places` is tactical too, with six random places for the bases and the flag.
A journey that begins in sight of a spot is not played there. No score was shaped on these levels.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

import fieldcraft as fc
from fieldcraft.lab.statistics import bootstrap
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.tactics.spatial.highlights import peaks
from fieldcraft.tactics.spatial.inputs import key_places
from fieldcraft.tactics.spatial.scores import spots_at
from fieldcraft.tactics.spatial.visibility import sum_in_sight

LEVELS = [f"random:{seed}:{'indoor' if seed % 2 else 'outdoor'}" for seed in range(4000, 4020)]
SPOTS, JOURNEYS, SIGHT, APART, BUSY = 5, 30, 40.0, 6.0, 1 / 4
FIGHT = '[[rule]]\nname = "fight"\nwhen = "enemies_known > 0"\n'
DEFENDER = f"""{FIGHT}behaviour = "camp"\ntarget = "here"\nshoot = "nearest_enemy"
[[rule]]\nname = "wait"\nbehaviour = "move"\ntarget = "here"\n"""
ATTACKER = f"""{FIGHT}behaviour = "attack"\ntarget = "nearest_enemy"
[[rule]]\nname = "hunt"\nwhen = "enemy_seen_ago < 5"\nbehaviour = "attack"\ntarget = "last_seen_enemy"
[[rule]]\nname = "travel"\nbehaviour = "move"\ntarget = """
BEARINGS = np.column_stack([f(np.radians(np.arange(0, 360, 5))) for f in (np.cos, np.sin)])


class Duels:
    """One level's journeys."""

    def __init__(self, source, combat, own_places=0):
        self.level, self.lots = fc.load_level(source), np.random.default_rng(0)
        self.nav = fc.Navigator(self.level, 0.4)
        self.places = self.nav.random_points(own_places, seed=0) if own_places else key_places(self.level)
        places = [self.nav.snap(place) for place in self.places]
        pairs = self.lots.permutation(list(itertools.permutations(places, 2)))[:JOURNEYS]
        self.tracks = [every_half_metre(self.nav.path(*pair).points) for pair in pairs]
        game = {"mode": "deathmatch", "items": False, "team_size": 1, "kill_limit": 1, "combat": combat}
        with tempfile.TemporaryDirectory() as folder:
            (defender := Path(folder, "defender.toml")).write_text(DEFENDER)
            self.matches = []
            for k, track in enumerate(self.tracks):
                (attacker := Path(folder, f"attacker{k}.toml")).write_text(f"{ATTACKER}{track[-1].tolist()}\n")
                match = fc.Match(self.level, defender, attacker, time_limit=len(track) / 10 + 20, **game)
                put(match, 1, track[0], track[1] - track[0])
                self.matches.append(match)

    def first_sightings(self, spot):
        """For each journey that begins out of sight and comes into it, the direction in which it does."""
        found = {}
        for k, track in enumerate(self.tracks):
            near = track[np.linalg.norm(track - spot, axis=1) <= SIGHT]
            seen = near[cast_rays(self.nav._seeing(), np.broadcast_to(spot, near.shape), near)[1] == np.inf]
            if len(seen) and any(seen[0] != track[0]):
                found[k] = (seen[0] - spot) / max(np.linalg.norm(seen[0] - spot), 1e-9)
        return found

    def hold(self, spot):
        """The defender's kills and deaths, and the journeys."""
        sightings, kills = self.first_sightings(spot), np.zeros(2)
        cosines = BEARINGS @ np.reshape(list(sightings.values()), (-1, 2)).T
        facing = BEARINGS[
            ((cosines > 0.94).sum(axis=1) + (cosines > 0.5).sum(axis=1) + cosines.sum(axis=1) / 99).argmax()
        ]
        rounds = JOURNEYS // len(self.tracks)
        for k in [*sightings] * rounds:
            match = self.matches[k].copy(seed=int(self.lots.integers(2**31)))
            put(match, 0, spot, facing)
            match.run()
            kills += match.kills
        return np.append(kills, rounds * len(self.tracks))


def every_half_metre(points):
    lengths = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    walked = np.linspace(0, lengths[-1], int(2 * lengths[-1]) + 2)
    return np.column_stack([np.interp(walked, lengths, points[:, axis]) for axis in range(2)])


def put(match, bot, point, facing):
    """No rule of the game moves a bot like this, so it reaches into the match."""
    (x, y, _), face = match._engine.arena.standing_place(tuple(point))
    body, agent = match._engine.world.bots[bot], match._engine.world.crowd.agents[bot]
    body.x, body.y, body.face = body.place_x, body.place_y, body.place_face = agent.x, agent.y, agent.face = x, y, face
    body.facing_x, body.facing_y = facing / np.linalg.norm(facing)


def released_scores(analysis):
    """The first release's `watch` and `ambush`, which went by choke points and nearby walls."""
    graph, spots = analysis._graph, analysis._graph.spots
    traffic, to_choke, shelter = spots["traffic"].astype(float), spots["choke_distance"], 0.25 + 0.75 * spots["cover"]
    close, far = sum_in_sight(graph, spots["area"] * traffic * (1 + 2 * np.clip(1 - to_choke / 6, 0, 1)), 12)
    ambush = np.sqrt(close) * (close / np.maximum(close + far, 1e-300)) ** 2 * shelter * (1 - 0.8 * traffic)
    chokes = spots_at(graph, analysis._walking, np.array([choke.position for choke in analysis.chokepoints]))
    worth = np.bincount(chokes, 0.03 + traffic[chokes], len(spots))
    watched = np.maximum(sum_in_sight(graph, worth, 22)[0] - sum_in_sight(graph, worth, 6)[0], 0)
    watch = np.sqrt(watched) * shelter * (1 - 0.5 * spots["exposure"]) * (1 - 0.5 * traffic)
    return watch, ambush * (0.4 + 0.6 * np.clip(1 - to_choke / 12, 0, 1))


def candidates(duels):
    analysis = fc.Analysis(duels.nav, places=duels.places)
    points, (watch, ambush) = analysis.spots.points, released_scores(analysis)
    shuffled = np.random.default_rng(1).permutation(points)
    busy = (spot for spot in shuffled[2 * SPOTS :] if len(duels.first_sightings(spot)) >= BUSY * len(duels.tracks))
    return {
        "random": shuffled[: 2 * SPOTS],
        "random, in sight of a quarter of the journeys": list(itertools.islice(busy, 2 * SPOTS)),
        "`watch`, as first released": peaks(points, watch, SPOTS, APART),
        "`ambush`, as first released": peaks(points, ambush, SPOTS, APART),
        "`watch`": analysis.best_spots("watch", SPOTS),
        "`ambush`": analysis.best_spots("ambush", SPOTS),
    }


def report(combat, own_places=0, levels=LEVELS):
    """Intervals resample whole levels."""
    rows = {}
    for source in levels:
        duels = Duels(source, combat, own_places)
        for kind, spots in candidates(duels).items():
            rows.setdefault(kind, []).append(sum(map(duels.hold, spots), np.zeros(3)) / max(len(spots), 1))
    control = list(rows.values())[1]
    title = f"Spots, {combat} combat" + ", six random places" * bool(own_places)
    print(f"| {title} | Share of the kills | Lead over the second row | Journeys stopped |")
    print("|---|--:|--:|--:|")
    for kind, own in rows.items():
        both = np.hstack([own, control])
        share, stopped = bootstrap(both, lambda m: m[0] / (m[0] + m[1])), bootstrap(both, lambda m: m[0] / m[2])
        lead = bootstrap(both, lambda m: 100 * (m[0] / (m[0] + m[1]) - m[3] / (m[3] + m[4])))
        print(
            f"| {kind} | {share.text('.0%')} | {'' if own is control else lead.text('+.0f')} | {stopped.text('.0%')} |"
        )


PARTS = {"tactical": ("tactical", 0), "places": ("tactical", 6), "classic": ("classic", 0)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        report(*PARTS[part])
        print()
