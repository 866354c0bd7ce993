"""One rule: checked, and compiled to data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fieldcraft.core.checks import as_point
from fieldcraft.core.errors import ArgumentError, TeamError, suggest
from fieldcraft.teams.conditions import Instruction, compile_condition
from fieldcraft.teams.vocabulary import ALLY_TARGETS, BEHAVIOURS, ENEMY_TARGETS, TARGETS, VARIABLES

_KEYS = ("name", "when", "behaviour", "target", "shoot")
_VARIABLE_NUMBERS = {name: number for number, name in enumerate(VARIABLES)}
_TARGETS_OF = {"attack": ENEMY_TARGETS, "sneak": ENEMY_TARGETS, "defend": ALLY_TARGETS}
_MAY_SHOOT = ("defend", "flee", "camp")


@dataclass(frozen=True)
class Rule:
    name: str
    when: str
    code: tuple[Instruction, ...]
    behaviour: str
    target: str | tuple[float, float]
    shoot: str | None


def read_rule(table: Mapping[str, Any], constants: Mapping[str, float], place: Callable[[str | None], str]) -> Rule:
    """The rule that a TOML table describes. `place(key)` names the file and line of a key, for messages."""

    def fault(key: str | None, cause: str) -> TeamError:
        label = f"rule '{table['name']}': " if isinstance(table.get("name"), str) else ""
        return TeamError(f"{place(key)}: {label}{cause}")

    def word(key: str, choices: Mapping[str, str] | tuple[str, ...], what: str) -> str:
        value = table[key]
        if not isinstance(value, str) or value.strip().lower() not in choices:
            raise fault(key, f"{value!r} is not {what}. {suggest(str(value), choices)}")
        return value.strip().lower()

    for key in table:
        if key not in _KEYS:
            raise fault(key, f"a rule has no key '{key}'. {suggest(key, _KEYS)}")
    for key in ("name", "behaviour", "target"):
        if key not in table:
            raise fault(None, f'the {key} is missing. Add a line {key} = "...".')
    when = table.get("when", True)
    when = str(when).lower() if isinstance(when, bool) else when
    for key, value in (("name", table["name"]), ("when", when)):
        if not isinstance(value, str) or not value.strip():
            raise fault(key, f"{key} must be text in quotes, and not empty.")
    try:
        code = tuple(compile_condition(when, _VARIABLE_NUMBERS, constants))
    except TeamError as error:
        raise fault("when", str(error)) from None

    behaviour = word("behaviour", BEHAVIOURS, "a behaviour")
    target: str | tuple[float, float]
    if isinstance(table["target"], list) and behaviour not in _TARGETS_OF:
        try:
            target = as_point(table["target"], "the target")
        except ArgumentError as error:
            raise fault("target", str(error)) from None
    else:
        target = word("target", _TARGETS_OF.get(behaviour, TARGETS), f"a target for {behaviour}")
    if "shoot" in table and behaviour not in _MAY_SHOOT:
        raise fault("shoot", f"only {', '.join(_MAY_SHOOT)} take an enemy to shoot. Remove the line.")
    shoot = word("shoot", ENEMY_TARGETS, "an enemy to shoot") if "shoot" in table else None
    return Rule(table["name"], when, code, behaviour, target, shoot)


FALLBACK = read_rule({"name": "(no rule applies)", "behaviour": "camp", "target": "here"}, {}, str)
