"""The menu is all that the lobby can choose from. A page picks by name from its lists, and so never names a file."""

import random
import reprlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fieldcraft.brain.python.controller import enlist
from fieldcraft.brain.rule_files.team import bundled_teams, load_team
from fieldcraft.brain.settings import FIELDS, gather_settings
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import PathLike
from fieldcraft.game.match import Match
from fieldcraft.levels.generation.bundled import BUNDLED_SCENES
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.levels.load import bundled_levels
from fieldcraft.scenes.load import load_any
from fieldcraft.scenes.scene import Scene
from fieldcraft.server.host.skills import SKILLS

_MOST_BOTS = 10  # a side, unless the command asked for more
_RANDOM = "random"
# People want noises to go by, and a deathmatch that is over in minutes.
_FOR_PEOPLE = {"shot_noise": 35.0, "step_noise": 8.0}
_DEATHMATCH_SECONDS = 300.0


@dataclass(frozen=True)
class LobbyChoice:
    level: str
    mode: str
    combat: str
    team_size: int
    red: str
    blue: str
    skill: str


class Menu:
    """The bundled levels and teams, with those that the command was given. `first` is what the lobby opens with."""

    def __init__(
        self,
        level: Level | Scene,
        red: str = "regular",
        blue: str = "regular",
        skill: str = "normal",
        file: PathLike | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        self._overrides = ({} if file else {"mode": "deathmatch", **_FOR_PEOPLE}) | dict(overrides or {})
        self._file, settings = file, gather_settings(file, self._overrides)
        self._is_seeded = "seed" in self._overrides or settings.seed != 0
        bundled = bundled_levels() | BUNDLED_SCENES
        levels = bundled | {_RANDOM: "A new level for every match."}
        is_bundled = level.name in bundled and load_any(level.name)._digest == level._digest
        own = level.name if is_bundled else _unused(level.name, levels)
        self._levels = {own: level}
        self._teams = {name: name for name in bundled_teams()}
        teams = {name: load_team(name).description for name in self._teams}
        chosen = [self._add_team(source, side, teams) for side, source in enumerate((red, blue))]
        self.options: dict[str, dict[Any, str]] = {
            "level": {own: "The level that this server was started with."} | levels,
            "mode": dict.fromkeys(FIELDS["mode"].metadata["choices"], ""),
            "combat": dict.fromkeys(FIELDS["combat"].metadata["choices"], ""),
            "team_size": dict.fromkeys(sorted({*range(1, _MOST_BOTS + 1), settings.team_size}), ""),
            **dict.fromkeys(TEAMS, teams),
            "skill": {name: each.about for name, each in SKILLS.items()},
        }
        first = LobbyChoice(own, settings.mode, settings.combat, settings.team_size, chosen[0], chosen[1], "normal")
        self.first = self.changed(first, {"skill": skill})

    def _add_team(self, source: str, side: int, teams: dict[str, str]) -> str:
        for name, known in self._teams.items():
            if known == source:
                return name
        team, _ = enlist(source, side)
        name = _unused(team.name, teams)
        self._teams[name], teams[name] = source, team.description
        return name

    def changed(self, choice: LobbyChoice, changes: Mapping[str, Any]) -> LobbyChoice:
        for key, value in changes.items():
            if key not in self.options:
                raise ArgumentError(f"There is no choice {reprlib.repr(key)}. There are: {', '.join(self.options)}.")
            if type(value) not in (str, int) or value not in self.options[key]:
                offered = ", ".join(map(str, self.options[key]))
                raise ArgumentError(f"{key} cannot be {reprlib.repr(value)}. Choose from: {offered}.")
        return replace(choice, **changes)

    def new_match(self, choice: LobbyChoice) -> Match:
        chosen = {key: value for key, value in asdict(choice).items() if key in FIELDS}
        usual: dict[str, Any] = {} if self._is_seeded else {"seed": random.getrandbits(53)}
        if choice.mode == "deathmatch" and not self._file:
            usual["time_limit"] = _DEATHMATCH_SECONDS
        red, blue = self._teams[choice.red], self._teams[choice.blue]
        settings = usual | self._overrides | chosen
        return Match(self._level(choice.level), red, blue, settings=self._file, record=True, **settings)

    def _level(self, name: str) -> Level | Scene:
        if name == _RANDOM:
            return load_any(f"random:{random.randrange(10_000)}")
        if name not in self._levels:
            self._levels[name] = load_any(name)
        return self._levels[name]


def _unused(name: str, taken: Mapping[str, str]) -> str:
    return name if name not in taken else _unused(f"{name} (yours)", taken)
