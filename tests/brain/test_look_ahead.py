import pickle

import pytest
from support.matches import play, rule, stage, team_file

import fieldcraft as fc
from fieldcraft.env import parallel_env

PLANS = '[[plan]]\nname = "wait"\n[[plan]]\nname = "go"\n'
RULES = rule("go", "camp", "flag", "plan == go", shoot="visible_enemy") + rule("wait", "camp", "here")


def planner(folder, look_ahead="", plans=PLANS):
    return team_file(folder, f"[look_ahead]\n{look_ahead}\n{plans}{RULES}")


def on_the_hill(team):
    match = stage([(-12, 0)], [(45, -45)], level={"zones": [(0, 0)]}, teams=(team, "regular"), mode="hill")
    match.release(0)
    play(match, 40)
    return match


def test_the_plan_with_the_best_future_is_chosen(tmp_path):
    match = on_the_hill(planner(tmp_path))
    assert match.plans == {"red": "go", "blue": None}
    assert match.scores["red"] > 1


@pytest.mark.parametrize(
    "look_ahead", ["budget = 0", 'when = "enemies_known > 0"', "horizon = 0.5", "weights = { points = -1 }"]
)
def test_the_first_plan_stands_where_nothing_better_is_seen(tmp_path, look_ahead):
    match = on_the_hill(planner(tmp_path, look_ahead))
    assert (match.plans["red"], match.scores["red"]) == ("wait", 0)


def test_a_seed_is_still_a_match_however_it_is_played(tmp_path):
    team = planner(tmp_path, "budget = 130")
    run, stepped, recorded = (
        fc.Match("keep", team, team, mode="hill", combat="tactical", time_limit=25, team_size=2, record=record, seed=3)
        for record in (False, False, True)
    )
    play(stepped, 101)
    others = [stepped.copy(), pickle.loads(pickle.dumps(stepped))]
    play(stepped, 200)
    assert {match.run().hash for match in (run, stepped, recorded, *others)} == {run.result.hash}


def test_an_environment_lets_its_opponent_look_ahead(tmp_path):
    level = stage([(45, -45)], [(-12, 0)], level={"zones": [(0, 0)]}).level
    env = parallel_env(level=level, team_size=1, mode="hill", opponent=str(planner(tmp_path, "horizon = 5")))
    env.reset(seed=0)
    for _ in range(15):
        env.step({"red_0": [0, 0, 0, 0]})
    assert env.match.plans["blue"] == "go"


@pytest.mark.parametrize(
    ("look_ahead", "plans", "message"),
    [
        ("budget = 20", PLANS, r"line 2: look_ahead: a budget of 20 ticks cannot play 2 plans for 3 s each"),
        ("horizon = 0", PLANS, r"line 2: look_ahead: horizon must be a finite number from 0.1"),
        ("horizn = 2", PLANS, r"line 2: .*no key 'horizn'.*horizon"),
        ("weights = { luck = 1 }", PLANS, r"line 2: .*no outcome 'luck'"),
        ('when = "plan == run"', PLANS, r"line 2: .*no variable 'run'"),
        ("every = 2", '[[plan]]\nname = "go"\n', r"line 1: .*nothing to choose among"),
        ("", PLANS + '[[plan]]\nname = "go"\n', r"line 8: plan 'go': an earlier plan has the same name"),
        ("", PLANS + '[[plan]]\nname = "fall back"\n', r"line 8: .*could not use the name"),
        ("", PLANS + "speed = 2\n", r"line 7: plan 'go': there is no key 'speed'"),
    ],
)
def test_a_bad_plan_is_refused_with_its_place_and_cause(tmp_path, look_ahead, plans, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        fc.Match("keep", planner(tmp_path, look_ahead, plans))
