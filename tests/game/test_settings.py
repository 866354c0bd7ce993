import pytest

import fieldcraft as fc
from fieldcraft.brain.settings import gather_settings, parse_assignments


def test_the_defaults():
    expected = {
        **{"team_size": 5, "speed": 5, "carrier_speed": 0.5, "turn_rate": 270, "bot_radius": 0.4, "sight_range": 40},
        **{"view_angle": 120, "shoot_range": 25, "max_health": 100, "min_damage": 10, "max_damage": 20},
        **{"shot_interval": 0.5, "regen_delay": 5, "regen_rate": 10, "pickup_distance": 1, "return_distance": 2},
        **{"time_limit": 300, "sight": "exact", "mode": "ctf"},
    }
    assert vars(gather_settings()).items() >= expected.items()


def test_keywords_win_over_the_file(tmp_path):
    path = tmp_path / "réglages.TOML"
    path.write_bytes(b'\xef\xbb\xbfversion = 1\r\n\r\nteam_size = 2\r\nspeed = 3\r\nflocking = "Deflect"\r\n')
    settings = fc.Match("keep", settings=path, speed=4).settings
    assert (settings["team_size"], settings["speed"], settings["flocking"]) == (2, 4, "deflect")


def test_assignments_are_read_by_their_settings_type():
    given = ["team-size=3", "speed = 2.5", "avoidance=off", "flocking=none", "flag_position=3,-4.5"]
    expected = {"team_size": 3, "speed": 2.5, "avoidance": False, "flocking": "none", "flag_position": (3, -4.5)}
    assert parse_assignments(given) == expected


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("team_sise=3", "--set team_sise=3: there is no setting 'team_sise'. Did you mean 'team_size'"),
        ("team_size", "KEY=VALUE"),
        ("team_size=2.5", "whole number from 1 to 200"),
        ("speed=nan", "speed must be a number"),
        ("speed=fast", "speed must be a number"),
        ("sight=rastre", "Did you mean 'raster'"),
        ("flag_position=3", "must be a point"),
        ("min_damage=30", r"min_damage \(30\) is above max_damage \(20\)"),
    ],
)
def test_a_bad_assignment_names_the_cause(assignment, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        gather_settings(None, parse_assignments([assignment]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speed = 3\nsped = 4", "line 2: there is no setting 'sped'"),
        ("\n\nmin_damage = 30", "line 3: min_damage"),
        ("speed = ", "not valid TOML"),
        ("version = 2", "line 1: the version is 2, not 1"),
        ("seed = 1\n[match]\nspeed = 3", "line 2: there is no setting 'match'"),
    ],
)
def test_a_bad_file_names_the_line(tmp_path, text, message):
    (tmp_path / "match.toml").write_text(text)
    with pytest.raises(fc.FieldcraftError, match=f"match.toml.*{message}"):
        gather_settings(tmp_path / "match.toml")
