"""This module lays a team file over the files that it extends."""

import keyword
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fieldcraft.brain.rule_files.sections import Section
from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.core.toml_files import TomlFile

FORMAT_VERSION = 1

_KEYS = (
    *("version", "name", "description", "extends", "remove"),
    *("parameters", "tactics", "footwork", "position", "role", "rule"),
    *("plan", "look_ahead", "belief", "game", "stance", "face"),
)


@dataclass(frozen=True)
class Parameter:
    """A named number. `fieldcraft tune` searches from `low` to `high`."""

    value: float
    low: float
    high: float


@dataclass
class MergedFiles:
    """The sections that make up a team, still unread but for the parameters."""

    parameters: dict[str, Parameter] = field(default_factory=dict)
    tables: dict[str, list[Section]] = field(default_factory=dict)  # whose keys add up, the oldest first
    stances: dict[str, Section] = field(default_factory=dict)
    plans: dict[str, Section] = field(default_factory=dict)
    positions: dict[str, Section] = field(default_factory=dict)
    roles: dict[str, Section] = field(default_factory=dict)
    rules: dict[str, Section] = field(default_factory=dict)


def read_top(file: TomlFile) -> Section:
    top = Section(file.parse(TeamError), file)
    version = top.values.get("version", 1)
    if version != FORMAT_VERSION:
        raise top.fault(
            "version",
            f"this Fieldcraft reads team files of version {FORMAT_VERSION}, not {version!r}. Upgrade Fieldcraft, or "
            "correct the number.",
        )
    top.allow(_KEYS)
    return top


def merge_files(tops: Sequence[Section]) -> MergedFiles:
    """`tops` runs from the team's own file to the one that extends nothing."""
    merged = MergedFiles()
    for top in reversed(tops):
        parameters, positions = top.child("parameters"), top.child("position")
        for name in parameters.values:
            check_name(parameters, name, name)
            merged.parameters[name] = _parameter(parameters, name, merged.parameters.get(name))
        for key in ("tactics", "look_ahead", "belief", "game"):
            merged.tables.setdefault(key, []).append(top.child(key, key))
        merged.stances |= top.named_children("stance")
        merged.positions |= {name: positions.child(name, f"position '{name}'") for name in positions.values}
        for key, named in (("role", merged.roles), ("plan", merged.plans)):
            for name, section in top.named_children(key).items():
                check_name(section, "name", name)
                named[name] = section
        merged.rules = _with_rules(merged.rules, top)
    return merged


def check_name(section: Section, key: str, name: str) -> None:
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
        raise section.fault(key, f"conditions could not use the name '{name}'. Use letters, digits and _ only.")


def _parameter(parameters: Section, name: str, inherited: Parameter | None) -> Parameter:
    if not isinstance(parameters.values[name], dict):
        value = parameters.number(name, {}, 0)
        if inherited:
            return replace(inherited, value=value, low=min(inherited.low, value), high=max(inherited.high, value))
        return Parameter(value, min(0, 2 * value), max(0, 2 * value) if value else 1)
    section = parameters.child(name, f"parameter '{name}'")
    section.allow(("value", "low", "high"))
    for key in ("value", "low", "high"):
        if key not in section:
            raise section.fault(None, f"its {key} is missing. Write {name} = {{ value = 1, low = 0, high = 2 }}.")
    low = section.number("low", {}, 0)
    high = section.number("high", {}, 0, low)
    return Parameter(section.number("value", {}, 0, low, high), low, high)


def _with_rules(inherited: dict[str, Section], top: Section) -> dict[str, Section]:
    """A rule replaces the inherited one of its name. New ones go first, unless they say `before` or `after`."""
    own, removed = top.named_children("rule"), top.texts("remove", 'the names of inherited rules, such as ["retreat"]')
    for name in removed:
        if name not in inherited:
            raise top.fault("remove", f"no rule '{name}' is inherited. {suggest(name, inherited)}")
    placed = {name: section for name, section in own.items() if "before" in section or "after" in section}
    order = [name for name in own if name not in inherited and name not in placed]
    order += [name for name in inherited if name not in placed and (name in own or name not in removed)]
    tails: dict[str, str] = {}  # so that two rules after one anchor keep the file's order
    for name, section in placed.items():
        if "before" in section and "after" in section:
            raise section.fault("after", "a rule goes either before another or after one. Remove one of the lines.")
        if "before" in section:
            order.insert(order.index(section.word("before", order, "a rule")), name)
        else:
            anchor = section.word("after", order, "a rule")
            order.insert(order.index(tails.get(anchor, anchor)) + 1, name)
            tails[anchor] = name
    return {name: own.get(name) or inherited[name] for name in order}
