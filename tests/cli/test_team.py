from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.core.errors import ArgumentError, FileError, TeamError


@pytest.mark.parametrize("file", ["Zoë's $team.toml", "Zoë's $team.py"])
def test_a_starter_is_valid_and_fights_in_both_modes(command, file):
    command("team", "new", file)
    found = command("team", "check", file)
    assert (found["name"], found["warnings"]) == ("Zoë's $team", [])
    assert fc.Match("keep", file, "rookie").run().reason in ("capture", "elimination")
    match = fc.Match("keep", "rookie", file, mode="deathmatch", kill_limit=10)
    assert match.run().reason == "kill_limit"
    with pytest.raises(FileError, match="already"):
        command("team", "new", file)


def test_check_finds_what_is_wrong(command):
    rule = '[[rule]]\nname = "{}"\nbehaviour = "move"\ntarget = "{}"\n'
    Path("t.toml").write_text(rule.format("home", "base") + rule.format("out", "flag"))
    assert command("team", "check", "t.toml")["warnings"] == ["'out' is never reached, since 'home' always applies."]
    Path("t.toml").write_text(rule.format("home", "bass"))
    with pytest.raises(TeamError, match=r"t\.toml, line 4"):
        command("team", "check", "t.toml")
    Path("t.py").write_text(
        "import fieldcraft as fc\nclass RedOnly(fc.Team):\n"
        "    def on_trigger(self, view): yield fc.Order(0, 'move', 'flag')"
    )
    with pytest.raises(TeamError, match="Blue has bots 5 to 9, not 0"):
        command("team", "check", "t.py")


def test_what_is_listed_can_be_used(command):
    found = command("list")
    assert command("list", "Levels") == {"levels": found["levels"], "scenes": found["scenes"]}
    assert {fc.load_level(name).name for name in found["levels"]} == set(found["levels"])
    assert {"rookie", "regular"} <= set(found["teams"])
    assert {name: about["default"] for name, about in found["settings"].items()} == dict(fc.Match("keep").settings)
    rules = (
        f'[[rule]]\nname = "{v}"\nwhen = "{v} > 0"\nbehaviour = "move"\ntarget = "base"\n' for v in found["variables"]
    )
    Path("all.toml").write_text("".join(rules))
    assert command("team", "check", "all.toml")["rules"] == list(found["variables"])
    assert "team_size = 5" in command("list", "settings", as_json=False)
    with pytest.raises(ArgumentError, match="Did you mean 'settings'"):
        command("list", "setting")


def test_a_bundled_team_can_be_read_and_copied_without_the_source(command):
    assert "turn on an attacker: attack attacker\n      when hit_ago < 1.5" in command(
        "team", "check", "regular", as_json=False
    )
    command("team", "new", "mine.toml", "--from", "regular")
    assert command("team", "check", "mine.toml")["name"] == "mine"
    assert "# A shotgun" in Path("mine.toml").read_text(encoding="utf-8")
    assert fc.Match("keep", "mine.toml").run().hash == fc.Match("keep", "regular").run().hash
    with pytest.raises(ArgumentError, match="Did you mean 'veteran'"):
        command("team", "new", "other.toml", "--from", "vetran")
    with pytest.raises(ArgumentError, match=r"must end in \.toml"):
        command("team", "new", "other.py", "--from", "veteran")
