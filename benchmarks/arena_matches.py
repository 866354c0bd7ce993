"""Matches in Quake III arenas: whether they play out, whether the ground pays there, and what a tick costs.

    python -m benchmarks.arena_matches [deathmatches] [commando] [ticks]

It finds its maps as `benchmarks.arenas` does. All matches are 5 v 5 tactical deathmatches. `commando` and `ticks` use
those of ten arenas that are there. No team was tuned on any of them, and the 95% intervals cover the choice of arenas.
"""

import statistics
import time
import warnings

import numpy as np

import fieldcraft as fc
from benchmarks.arenas import run_parts
from benchmarks.peers.every_triangle import crosses_any
from benchmarks.teams import extended
from fieldcraft.brain.rule_files.team import load_team
from fieldcraft.lab.contests import KILLS, OPPONENT_KILLS, contest, independent_rows, kill_ratio, win_rate
from fieldcraft.lab.running.jobs import Entrant, PackedLevel
from fieldcraft.lab.running.runner import open_runner
from fieldcraft.lab.statistics import bootstrap

GAME = {"mode": "deathmatch", "combat": "tactical"}
TEN = ("aggressor", "kaos2", "oa_spirit3", *(f"oa_dm{k}" for k in range(1, 8)))
SEEDS = 25
ABOVE_METRES = 1.5

UPRIGHT = """
[footwork]
crouch = 0
[position.shelter]
within = 8
weights = { near = 1, away = 0.5, free = 0.3 }
require = { hidden = 1 }
[[rule]]
name = "fall back"
when = "tactical and health < shelter_below and in_combat and not (hill and flag_rank == 0)"
behaviour = "camp"
target = "shelter"
shoot = "easiest_enemy"
footwork = { onward = 12 }
"""
KEEPS_HEIGHT = """
[[rule]]
name = "keep the high ground"
when = "height_advantage > 1.5 and enemy_distance < 25"
behaviour = "camp"
target = "here"
shoot = "easiest_enemy"
before = "fight"
"""
SEEKS_HEIGHT = """
[position.high]
within = 12
unseen = 1
inertia = 0.1
weights = { offence = 1, high_ground = 1, near = 0.3, free = 0.3 }
require = { high_ground = 0.3, offence = 0.1 }
[[rule]]
name = "wait on high ground"
when = "enemies_known == 0 and expected_distance < 25 and firepower > 1.5"
behaviour = "camp"
target = "high"
shoot = "easiest_enemy"
before = "collect"
"""
CHANGES = {
    "as it ships": "",
    "without crouching": UPRIGHT,
    "without peeking": "[footwork]\ncover = 0",
    "with a rule that keeps the high ground in a fight": KEEPS_HEIGHT,
    "with a rule that waits on high ground": SEEKS_HEIGHT,
}


def load(path):
    warnings.simplefilter("ignore")  # about items that nobody can reach
    return fc.load_scene(path)


def watch(scene):
    """One match. Returns it, its share of time stuck, the largest fall in a tick on foot, and each shot's two eyes."""
    match, stuck, alive, fall, shots = fc.Match(scene, "commando", "soldier", **GAME), 0, 0, 0.0, []
    bots, sight = match._engine.world.bots, match._engine.arena.occluders
    while not match.done:
        heights, was_afoot = bots["z"].copy(), match.alive & ~match.crossing
        match.step()
        stuck, alive = stuck + bots["stuck"][bots["alive"]].sum(), alive + bots["alive"].sum()
        fall = max(fall, (heights - bots["z"])[was_afoot & match.alive & ~match.crossing].max(initial=0.0))
        tall = np.where(bots["crouching"], sight.crouched_eye, sight.eye)
        eyes = np.column_stack([bots["x"], bots["y"], bots["z"] + tall])
        shots += [eyes[[shot.bot, shot.target]] for shot in match.shots if bots["alive"][[shot.bot, shot.target]].all()]
    return match, stuck / alive, fall / scene.scale, shots


def deathmatches(maps):
    print("| Map | Ends by | Seconds | Stuck | Largest fall on foot, m | Shots checked | Through a triangle |")
    print("|---|---|--:|--:|--:|--:|--:|")
    rows = []
    for path in maps:
        try:
            match, stuck, fall, shots = watch(scene := load(path))
        except fc.FieldcraftError as error:
            print(f"| {path.stem} | refused: {error} |")
            continue
        shots = shots[:: 1 + len(shots) // 50]
        through = sum(crosses_any(scene._occluders, *eyes) for eyes in shots)
        rows.append((match.result.reason == "kill_limit", stuck, fall, len(shots), through))
        facts = f"{match.result.reason} | {match.tick / 10:.0f} | {stuck:.2%} | {fall:.2f} | {len(shots)} | {through}"
        print(f"| {path.stem} | {facts} |", flush=True)
    ended, stuck, fall, shots, through = np.transpose(rows)
    print(
        f"\n{ended.sum():.0f} of {len(maps)} reach the kill limit. Bots are stuck for {stuck.mean():.3%} of the time, "
        f"and {stuck.max():.2%} on the worst map. The largest fall on foot is {fall.max():.2f} m, and "
        f"{through.sum():.0f} of {shots.sum():.0f} shots pass through a triangle."
    )


def ten_of(maps):
    return [load(path) for path in [path for path in maps if path.stem in TEN] or maps[:10]]


def commando(maps):
    scenes, soldier = ten_of(maps), Entrant.of(load_team("soldier"))
    arenas, shipped = [*map(PackedLevel.of, scenes)], None
    floor = [[(0, 0, 0), (60, 0, 0), (60, 40, 0)], [(0, 0, 0), (60, 40, 0), (0, 40, 0)]]
    print(
        f"| `commando` against `soldier`, {2 * SEEDS} matches on each of {len(arenas)} | Kill ratio | Wins | Change |"
    )
    print("|---|--:|--:|--:|")
    with open_runner(None, None) as runner:
        for name, text in CHANGES.items():
            table = contest(runner, (Entrant.of(extended("commando", text)), soldier), arenas, range(SEEDS), GAME)
            shipped = table if shipped is None else shipped
            rows, kills = independent_rows(table), [KILLS, OPPONENT_KILLS]
            pairs = np.column_stack([rows[:, kills], independent_rows(shipped)[:, kills]])
            change = bootstrap(pairs, lambda m: m[0] / m[1] - m[2] / m[3]).text("+.2f") if text else ""
            print(f"| {name} | {kill_ratio(rows).text('.2f')} | {win_rate(rows).text('.0%')} | {change} |", flush=True)
        teams, empty = (Entrant.of(load_team("commando")), soldier), PackedLevel.of(fc.load_scene(floor, up="z"))
        rows = independent_rows(contest(runner, teams, [empty], range(4 * SEEDS), GAME))
        print(f"| as it ships, on an empty floor | {kill_ratio(rows).text('.2f')} | {win_rate(rows).text('.0%')} | |")
    means = shipped.mean(axis=(0, 2))
    print("\n" + ", ".join(f"{a.name} {m[KILLS] / m[OPPONENT_KILLS]:.2f}" for a, m in zip(arenas, means, strict=True)))
    kills = np.array([kills_by_height(scene) for scene in scenes])
    ratio = bootstrap(kills, lambda means: means[0] / means[1]) if len(scenes) > 1 else None
    print(
        f"\nWhen `soldier` plays itself, {kills[:, :2].sum() / kills[:, 2].sum():.0%} of kills are made from "
        f"{ABOVE_METRES} m or more above or below. Those from above are "
        f"{ratio.text('.2f') if ratio else f'{kills[0, 0] / kills[0, 1]:.2f}'} times those from below."
    )


def kills_by_height(scene):
    """From above, from below, and all."""
    rises = []
    for seed in range(SEEDS):
        (match := fc.Match(scene, "soldier", "soldier", seed=seed, record=True, **GAME)).run()
        replay = fc.Replay(match)._recording
        events, heights = replay.tables["events"], replay.frames["z"] / scene.scale
        kills = events["kind"] == replay.header["words"]["events"].index("kill")
        tick = events["tick"][kills] - 1
        rises += list(heights[tick, events["bot"][kills]] - heights[tick, events["other"][kills]])
    return sum(rise >= ABOVE_METRES for rise in rises), sum(rise <= -ABOVE_METRES for rise in rises), len(rises)


def tick_times(level, teams):
    """The mean of a tick in whole matches, and the worst when they are stepped: the least of three tries at each."""
    fc.Match(level, *teams, **GAME)
    began = time.process_time()
    count = sum(fc.Match(level, *teams, seed=seed, **GAME).run().ticks for seed in range(4))
    mean, tries = (time.process_time() - began) / count, []
    for _ in range(3):
        match, stamps = fc.Match(level, *teams, **GAME), [time.perf_counter()]
        while not match.done:
            match.step()
            stamps.append(time.perf_counter())
        tries.append(np.diff(stamps))
    return 1e6 * mean, 1e6 * np.min(tries, axis=0).max()


def ticks(maps):
    levels, scenes = [*map(fc.load_level, ("keep", "quarry"))], ten_of(maps)
    print("| Teams | Flat, µs | Arenas, µs | Ratio | In the dearest arena | Worst tick, flat, µs | In an arena |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for teams in [("commando", "soldier"), *((team, team) for team in ("soldier", "veteran", "regular"))]:
        (flat, flat_worst), (means, worst) = (
            np.transpose([tick_times(one, teams) for one in each]) for each in (levels, scenes)
        )
        usual, middle = statistics.mean(flat), statistics.mean(means)
        figures = f"{usual:.0f} | {middle:.0f} | {middle / usual:.1f} | {max(means) / usual:.1f}"
        print(f"| {' v '.join(teams)} | {figures} | {max(flat_worst):.0f} | {max(worst):.0f} |", flush=True)


if __name__ == "__main__":
    run_parts("arena_matches", __doc__, {"deathmatches": deathmatches, "commando": commando, "ticks": ticks})
