import contextlib
import csv
import json
import re
import shutil
import sqlite3
from html.parser import HTMLParser
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.core.errors import ArgumentError, FileError, TeamError
from fieldcraft.lab.statistics import over_levels
from fieldcraft.lab.tournament import schedule

SMALL = ("--level", "keep", "--seeds", 2, "--workers", 1)
RUNNER = '[[rule]]\nname = "run"\nbehaviour = "move"\ntarget = "flag"\n'


def rows(file):
    with Path(file).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("settings", [{}, {"mode": "deathmatch", "kill_limit": 3, "team_size": 2}])
def test_the_standings_add_up_the_same_matches_played_by_hand(command, settings):
    options = [f"--set={key}={value}" for key, value in settings.items()]
    found = command("tournament", "rookie", "regular", *SMALL, "--level", "quarry", *options, "--matches-csv", "m.csv")
    assert found["matches"] == found["played"] == len(rows("m.csv")) == 8
    assert len({(row["red"], row["level"], row["seed"]) for row in rows("m.csv")}) == 8
    wins = kills = deaths = ticks_alive = 0
    for row in rows("m.csv"):
        match = fc.Match(row["level"], row["red"], row["blue"], seed=int(row["seed"]), **settings)
        side = ("red", "blue")[row["blue"] == "rookie"]
        own = range(len(match.alive) // 2) if side == "red" else range(len(match.alive) // 2, len(match.alive))
        while not match.done:
            match.step()
            killed = [event for event in match.events if event.kind == "kill"]
            kills += sum(event.bot in own for event in killed)
            died = sum(event.target in own for event in killed)
            deaths, ticks_alive = deaths + died, ticks_alive + match.alive[own].sum() + died
        assert match.result.hash == row["hash"]
        wins += match.result.winner == side
    rookie, regular = found["teams"]["rookie"], found["teams"]["regular"]
    assert (rookie["wins"], rookie["kills"], rookie["deaths"]) == (wins, kills, deaths)
    assert (regular["losses"], regular["deaths"], regular["kills"]) == (wins, kills, deaths)
    assert rookie["wins"] + rookie["draws"] + rookie["losses"] == 8
    assert rookie["mean_lifetime"] == pytest.approx(ticks_alive / 10 / deaths, abs=0.101)


def test_only_what_is_missing_or_stale_is_played(command, monkeypatch):
    Path("base.toml").write_text(RUNNER)
    Path("mine.toml").write_text('extends = "base.toml"')
    usual = ("tournament", "rookie", "regular", "mine.toml", *SMALL, "--set", "time_limit=3")
    first = command(*usual)
    assert command(*usual) == first | {"played": 0}
    assert command(*usual, "--seeds", 3)["played"] == 6
    assert command(*usual, "--level", "marsh")["played"] == 12
    assert command(*usual, "--set", "speed=4")["played"] == 12
    assert command(*usual, "--scale", 0.9)["played"] == 12
    Path("base.toml").write_text(RUNNER.replace("flag", "base"))
    changed = command(*usual)
    assert (changed["matches"], changed["played"]) == (12, 8)
    monkeypatch.setattr(schedule, "engine_digest", lambda: "another")
    assert command(*usual)["played"] == 12


def test_a_match_is_replayed_from_the_database_alone(command):
    Path("in").mkdir()
    Path("in/base.toml").write_text(RUNNER)
    Path("in/mine.toml").write_text('extends = "base.toml"')
    command("team", "new", "in/bot.py")
    command("convert", "quarry", "in/level.geojson")
    teams = ("in/mine.toml", "in/bot.py")
    command("tournament", *teams, "--level", "in/level.geojson", "--seeds", 1, "--matches-csv", "m.csv", "--workers", 1)
    shutil.rmtree("in")
    row = rows("m.csv")[1]
    again = command("rematch", "tournament.db", row["id"], "--replay", "match.replay")
    assert again["same"]
    assert fc.load_replay("match.replay").result.hash == again["hash"] == row["hash"]
    with pytest.raises(ArgumentError, match="no match 'm0'"):
        command("rematch", "tournament.db", "m0")


def test_a_broken_or_banned_entry_forfeits_and_the_rest_goes_on(command):
    Path("class").mkdir()
    Path("class/fine.toml").write_text(RUNNER)
    Path("class/broken.toml").write_text(RUNNER.replace("move", "mvoe"))
    Path("class/lazy.toml").write_text('extends = "regular"')
    Path("class/notes.txt").write_text("not an entry")
    teams = command("tournament", "class", "streetsmart", *SMALL, "--ban-extending-bundled", "--set=time_limit=1")[
        "teams"
    ]
    assert {name: team["forfeits"] for name, team in teams.items()} == {
        "fine": 0,
        "streetsmart": 0,
        "broken": 12,
        "lazy": 12,
    }
    assert (teams["fine"]["wins"], teams["fine"]["draws"], teams["broken"]["losses"]) == (8, 4, 12)
    assert "broken.toml, line 3" in teams["broken"]["faults"][0]
    assert "banned" in teams["lazy"]["faults"][0]


def test_teams_of_one_name_are_told_apart(command):
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "team.toml").write_text(f'name = "rookie"\n{RUNNER}')
    found = command("tournament", "a", "b", "rookie", "rookie", *SMALL, "--set", "time_limit=1")
    assert set(found["teams"]) == {
        "rookie",
        "rookie #2",
        f"rookie ({Path('a/team.toml')})",
        f"rookie ({Path('b/team.toml')})",
    }
    with contextlib.closing(sqlite3.connect("tournament.db")) as database:
        assert database.execute("SELECT count(*) FROM matches").fetchone()[0] == found["matches"] == 24


def test_names_stay_text(command):
    names = ["=1+1", "@SUM(A1)", "007", "Mar 3", '"><b id=x>bold</b>', "'); DROP TABLE teams;--", "Zoë [red]"]
    for k, name in enumerate(names):
        Path(f"{k}.toml").write_text(f"name = {json.dumps(name)}\n{RUNNER}")
    files = ("--csv", "s.csv", "--matches-csv", "m.csv", "--report", "r.html")
    text = command("tournament", ".", *SMALL, "--set", "time_limit=0.2", *files, as_json=False)
    assert all(name in text for name in names)
    expected = {f"'{name}" for name in names[:4]} | set(names[4:])
    assert {row["team"] for row in rows("s.csv")} == {row["blue"] for row in rows("m.csv")} == expected

    words, attributes, page = [], [], HTMLParser()
    page.handle_data, page.handle_starttag = words.append, lambda tag, found: attributes.extend(found)
    page.feed(Path("r.html").read_text(encoding="utf-8"))
    assert set(names) <= set(words)
    assert ("id", "x") not in attributes


@pytest.mark.parametrize("kind", ["text", "another program's", "newer", "damaged"])
def test_a_file_that_is_not_our_database_is_left_untouched(command, kind):
    usual, file = ("tournament", "rookie", "regular", *SMALL, "--set", "time_limit=1"), Path("tournament.db")
    if kind in ("newer", "damaged"):
        command(*usual)
    if kind == "text":
        file.write_text("marks for the term")
    elif kind == "damaged":
        file.write_bytes(file.read_bytes()[:200])
    else:
        with contextlib.closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA user_version = 2" if kind == "newer" else "CREATE TABLE matches (id)")
    before = file.read_bytes()
    with pytest.raises(FileError, match=r"tournament\.db: "):
        command(*usual)
    assert file.read_bytes() == before
    assert list(Path().iterdir()) == [file]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["rookie"], ArgumentError, "two teams"),
        (["rookie", "regualr"], TeamError, "Did you mean 'regular'"),
        (["rookie", "gone.py:A"], FileError, "gone.py: there is no such file"),
        (["rookie", "."], TeamError, "no .toml or .py"),
        (["rookie", "regular", "--csv", "tournament.db"], ArgumentError, "two options"),
        (["rookie", "regular", "--report", "no/r.html"], FileError, "folder does not exist"),
        (["rookie", "regular", "--timeout", "nan"], ArgumentError, "--timeout"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(command, arguments, error, message):
    with pytest.raises(error, match=message):
        command("tournament", *arguments)
    assert not list(Path().iterdir())


def test_intervals_over_levels_follow_the_scores_on_each_level(command):
    levels = ["keep", "quarry", "marsh"]
    usual = ("tournament", "rookie", "regular", "streetsmart", "--seeds", 3, "--workers", 1, "--set=team_size=2")
    found = command(*usual, "--csv", "s.csv", "--matches-csv", "m.csv", "--report", "r.html")
    text = command(*usual, as_json=False)
    assert found["levels"] == levels

    def by_hand(team, others):
        points = {level: [] for level in levels}
        for row in rows("m.csv"):
            if team in (row["red"], row["blue"]) and {row["red"], row["blue"]} & others:
                points[row["level"]].append(float(row[row["winner"]] == team) if row["winner"] else 0.5)
        return [sum(own) / len(own) for own in points.values()]

    for row in rows("s.csv"):
        name, team = row["team"], found["teams"][row["team"]]
        for facts, others in [(team, set(team["against"])), *((v, {k}) for k, v in team["against"].items())]:
            assert facts["level_scores"] == pytest.approx(by_hand(name, others), abs=1e-4)
            (low, high), (_, *wide) = facts["score_interval"], over_levels(by_hand(name, others))
            expected = [min(low, wide[0]), max(high, wide[1])]
            assert facts["score_interval_over_levels"] == pytest.approx(expected, abs=1e-4)
        (low, high), wide = team["rating_interval"], team["rating_interval_over_levels"]
        assert wide[0] <= low < high <= wide[1]
        low, high = team["score_interval_over_levels"]
        assert [float(row[f"score_{end}_over_levels"]) for end in ("low", "high")] == [low, high]
        for shown in (text, Path("r.html").read_text(encoding="utf-8")):
            intervals = [tuple(map(int, ends)) for ends in re.findall(r"\((\d+)% to (\d+)%\)", shown)]
            assert pytest.approx((100 * low, 100 * high), abs=0.51) in intervals

    alone = command(*usual, "--level", "keep", "--report", "r.html")["teams"]["rookie"]
    assert alone["score_interval_over_levels"] is alone["rating_interval_over_levels"] is None


@pytest.mark.parametrize("more", [{}, {"shoot_range": 25, "respawn_delay": 3}, {"sight_range": 30, "shoot_range": 40}])
def test_the_tactical_hill_is_played_stored_and_replayed_as_by_hand(command, more):
    """Among the settings are some whose values are the defaults of another mode or kind of combat."""
    settings = {"mode": "hill", "combat": "tactical", "time_limit": 40} | more
    usual = ("tournament", "rookie", "regular", *SMALL, *(f"--set={key}={value}" for key, value in settings.items()))
    found, held = command(*usual, "--matches-csv", "m.csv", "--report", "r.html"), {"rookie": 0, "regular": 0}
    for row in rows("m.csv"):
        match = fc.Match("keep", row["red"], row["blue"], seed=int(row["seed"]), **settings)
        assert match.run().hash == row["hash"]
        for side, seconds in match.scores.items():
            assert float(row[f"{side}_hill_seconds"]) == seconds
            held[row[side]] += seconds
    rookie = found["teams"]["rookie"]
    assert (rookie["hill_seconds"], rookie["hill_seconds_against"]) == pytest.approx(tuple(held.values()))
    share = f"{held['rookie'] / sum(held.values()):.1%}"
    assert share in command(*usual, as_json=False)
    assert f"<td>{share}</td>" in Path("r.html").read_text(encoding="utf-8")
    again = command("rematch", "tournament.db", row["id"])
    assert (again["same"], again["scores"]) == (True, match.scores)
