"""This module lists every setting of a match or a squad, with its default, unit and limits, and reads them."""

import dataclasses
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fieldcraft.core.errors import ArgumentError, SettingsError, suggest
from fieldcraft.core.files import PathLike, read_text
from fieldcraft.core.toml_files import MAX_TOML_BYTES, TomlFile
from fieldcraft.crowd import flocking_defaults as flock
from fieldcraft.scenes.points import as_coordinates
from fieldcraft.tactics.occluders import CROUCHED_EYE_METRES, EYE_METRES

FORMAT_VERSION = 1
TICK_SECONDS = 0.1

# A mode or a kind of combat changes the defaults of other settings.
_DEFAULTS_OF: dict[str, dict[str, Any]] = {
    "deathmatch": {"time_limit": 1800.0, "items": True},
    "hill": {"time_limit": 150.0, "respawn_delay": 10.0},
    "tactical": {
        **{"damage_falloff": 0.0, "accuracy_falloff": 2, "cover_factor": 0.5},
        **{"spot_time": 0.3, "min_damage": 25.0, "max_damage": 25.0, "shot_interval": 0.2},
    },
}


def _number(default: float, least: float, most: float, unit: str, meaning: str, *, whole: bool = False) -> Any:
    return field(default=default, metadata={"limits": (least, most), "whole": whole, "unit": unit, "meaning": meaning})


def _choice(default: object, choices: tuple[object, ...], meaning: str) -> Any:
    return field(default=default, metadata={"choices": choices, "unit": "", "meaning": meaning})


@dataclass(frozen=True)
class Settings:
    """In metres, seconds and degrees. `level.scale` converts metres to the level's units."""

    mode: str = _choice("ctf", ("ctf", "deathmatch", "hill"), "capture the flag, deathmatch, or a hill that moves")
    combat: str = _choice("classic", ("classic", "tactical"), "every shot hits; or range, cover and surprise count")
    seed: int = _number(0, 0, 2**63 - 1, "", "the same seed gives the same match", whole=True)
    team_size: int = _number(5, 1, 200, "bots", "the number of bots on each side", whole=True)
    time_limit: float = _number(300.0, 0.1, 86400, "s", "the longest match; 1800 in deathmatch, 150 on the hill")
    kill_limit: int = _number(25, 1, 10**6, "kills", "the kills that win a deathmatch", whole=True)
    respawn_delay: float = _number(3.0, 0.1, 3600, "s", "the wait to respawn in deathmatch; 10 on the hill")
    zone_count: int = _number(5, 1, 50, "zones", "how many zones to place, if the level marks none", whole=True)
    zone_radius: float = _number(5.0, 0.1, 1e3, "m", "the radius of each zone of the hill")
    zone_time: float = _number(30.0, 0.1, 86400, "s", "how long each zone is live")
    items: bool = _choice(False, (True, False), "whether there are items to pick up; true in deathmatch")
    item_respawn: float = _number(25.0, 0.1, 86400, "s", "the time until an item that was taken is back")
    speed: float = _number(5.0, 0.01, 100, "m/s", "a bot's speed on plain ground; terrain divides it by its cost")
    carrier_speed: float = _number(0.5, 0.01, 10, "× speed", "the speed of the bot that has the flag")
    crouch_speed: float = _number(0.5, 0.01, 1, "× speed", "the speed of a bot that crouches")
    turn_rate: float = _number(270.0, 0.1, 36000, "°/s", "how fast a bot turns")
    bot_radius: float = _number(0.4, 0.01, 100, "m", "the radius of a bot's body, which keeps off walls and pits")
    eye_height: float = _number(EYE_METRES, 0.01, 100, "m", "the height of a standing bot's eyes above the ground")
    crouch_height: float = _number(CROUCHED_EYE_METRES, 0.01, 100, "m", "the height of a crouching bot's eyes")
    sight_range: float = _number(40.0, 0, 1e6, "m", "how far a bot sees")
    view_angle: float = _number(120.0, 1, 360, "°", "the whole width of the view cone")
    sight: str = _choice("exact", ("exact", "raster"), "exact rays, or Bresenham's line on a raster")
    raster_cell_size: float = _number(0.25, 0.01, 100, "m", "the side of a cell, for sight on a raster")
    spot_time: float = _number(0.0, 0, 60, "s", "how long a bot must watch an enemy to spot it; 0.3 if tactical")
    spot_hold: float = _number(0.5, 0, 60, "s", "the most watching that a bot stores; it drains out of view")
    focus_angle: float = _number(20.0, 0, 180, "°", "how far from its facing a bot spots at the full rate")
    side_spot_rate: float = _number(1 / 3, 0, 1, "× full", "the rate of spotting beyond `focus_angle`")
    cover_spot_rate: float = _number(0.5, 0, 1, "× full", "the rate of spotting an enemy that is partly hidden")
    suspicion_time: float = _number(0.0, 0, 60, "s", "how soon a glimpse counts as a noise; 0 is never")
    memory: float = _number(86400.0, 0.1, 86400, "s", "how long a team remembers an enemy or a noise")
    shot_noise: float = _number(0.0, 0, 1e4, "m", "how far the noise of a shot carries, on foot")
    step_noise: float = _number(0.0, 0, 1e4, "m", "how far the steps of a bot at full speed carry, on foot")
    shoot_range: float = _number(25.0, 0.01, 1e6, "m", "the range of the sidearm; the sight range if tactical")
    shot_interval: float = _number(0.5, 0.1, 3600, "s", "the time between a bot's shots; 0.2 if tactical")
    min_damage: float = _number(10.0, 0, 1e6, "health", "the least damage at no distance; 25 if tactical")
    max_damage: float = _number(20.0, 0, 1e6, "health", "the most damage at no distance; 25 if tactical")
    damage_falloff: float = _number(0.5, 0, 1, "× damage", "what a hit loses at full range; 0 if tactical")
    accuracy_falloff: int = _number(
        0, 0, 3, "", "a shot hits with the chance (1 − (distance / range)²) to this power; 2 if tactical", whole=True
    )
    cover_factor: float = _number(1.0, 0, 1, "× chance", "the chance to hit a partly hidden bot; 0.5 if tactical")
    max_health: float = _number(100.0, 0.01, 1e6, "health", "the health that a bot starts with")
    regen_delay: float = _number(
        5.0, 0, 86400, "s", "the time out of combat before health returns; it never does in classic deathmatch"
    )
    regen_rate: float = _number(10.0, 0, 1e6, "health/s", "how fast health returns")
    pickup_distance: float = _number(1.0, 0.05, 1e3, "m", "how near a bot must be to take the flag")
    return_distance: float = _number(2.0, 0.05, 1e3, "m", "how near its base a carrier must be to score")
    flag_position: tuple[float, ...] | None = field(
        default=None, metadata={"unit": "level units", "meaning": "the flag's place as x,y, instead of the level's own"}
    )
    camp_distance: float = _number(1.5, 0, 1e3, "m", "how near its position a camping bot stops")
    flag_move_distance: float = _number(3.0, 0, 1e3, "m", "how far a carried flag goes before teams decide again")
    heartbeat: float = _number(1.0, 0.1, 86400, "s", "the longest time between a team's decisions")
    flocking: str = _choice("particles", flock.METHODS, "how team mates travel together")
    avoidance: bool = _choice(True, (True, False), "whether bots have bodies and steer round each other")
    separation_distance: float = _number(1.6, 0.01, 100, "m", "the gap that flocking keeps between team mates")
    attraction: float = _number(flock.ATTRACTION, 0, 100, "× pull", "the weight of flocking's k/d² attraction")
    repulsion: float = _number(flock.REPULSION, 0, 100, "× pull", "the weight of flocking's k/d³ repulsion")
    alignment: float = _number(flock.ALIGNMENT, 0, 100, "× pull", "the weight of flocking's velocity matching")


FIELDS = {entry.name: entry for entry in dataclasses.fields(Settings)}


def gather_settings(file: PathLike | Settings | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, then the TOML `file`, then `overrides`."""
    values: dict[str, Any] = {}
    places: dict[str, str] = {}
    if isinstance(file, Settings):
        values = dict(vars(file))
    elif file is not None:
        toml = TomlFile(str(file), read_text(file, MAX_TOML_BYTES))
        values = toml.parse(SettingsError)
        if (version := values.pop("version", 1)) != FORMAT_VERSION:
            remedy = "Upgrade Fieldcraft." if isinstance(version, int) else f"Write version = {FORMAT_VERSION}."
            raise SettingsError(f"{toml.place('version')}: the version is {version!r}, not {FORMAT_VERSION}. {remedy}")
        places = {key: f"{toml.place(key)}: " for key in values.keys() - (overrides or {}).keys()}
    values.update(overrides or {})
    values = {key: _checked(key, value, places.get(key, "")) for key, value in values.items()}
    usual = _DEFAULTS_OF.get(values.get("mode", ""), {}) | _DEFAULTS_OF.get(values.get("combat", ""), {})
    if values.get("combat") == "tactical":  # any chance of a hit that is left at the limit of sight brings a stand-off
        usual["shoot_range"] = max(0.01, values.get("sight_range", Settings.sight_range))
    settings = Settings(**usual | values)
    if settings.min_damage > settings.max_damage:
        raise SettingsError(
            f"{places.get('min_damage') or places.get('max_damage', '')}min_damage ({settings.min_damage:g}) is above "
            f"max_damage ({settings.max_damage:g}). Lower the one, or raise the other."
        )
    return settings


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The values of `--set KEY=VALUE` options."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise SettingsError(f"--set {assignment}: write it as KEY=VALUE, such as --set team_size=3.")
        key = key.lower().replace("-", "_")
        values[key] = _checked(key, _from_text(text), f"--set {assignment}: ")
    return values


def _from_text(text: str) -> Any:
    readers: tuple[Callable[[str], Any], ...] = (int, float, _point)
    for read in readers:
        try:
            return read(text)
        except ValueError:
            continue
    word = text.strip("\"'").lower()
    return {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}.get(word, word)


def _point(text: str) -> tuple[float, ...]:
    x, y, *z = text.strip("()[]").split(",")
    return tuple(map(float, (x, y, *z)))


def _checked(key: str, value: Any, place: str) -> Any:
    if key not in FIELDS:
        raise SettingsError(f"{place}there is no setting '{key}'. {suggest(key, FIELDS)}")
    facts = FIELDS[key].metadata
    if "choices" in facts:
        choices = facts["choices"]
        value = value.strip().lower() if isinstance(value, str) else value
        if not isinstance(value, str | numbers.Integral) or value not in choices:
            names = [str(choice).lower() for choice in choices]
            raise SettingsError(f"{place}{key} cannot be {value!r}. {suggest(str(value), names)}")
        return choices[choices.index(value)]
    if "limits" in facts:
        least, most = facts["limits"]
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not least <= value <= most or (facts["whole"] and value != int(value)):
            kind = "a whole number" if facts["whole"] else "a number"
            limits = f"from {least:g} to {most:g} {facts['unit']}".strip()
            raise SettingsError(f"{place}{key} must be {kind} {limits}, not {value!r}.")
        return int(value) if facts["whole"] else float(value)
    try:
        return None if value is None else as_coordinates(value, key)
    except ArgumentError as error:
        raise SettingsError(f"{place}{error}") from None
