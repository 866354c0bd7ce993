"""This module reads one table of a team file, with messages that name the file, the line and the cause."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fieldcraft.brain.decision.conditions import Instruction, compile_condition
from fieldcraft.brain.vocabulary import VARIABLES
from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.core.toml_files import TomlFile


@dataclass(frozen=True)
class GameNames:
    """The names that a game of the user's own adds to the rule language. Routes and items count as places."""

    places: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    weapons: tuple[str, ...] = ()


NO_NAMES = GameNames()


@dataclass(frozen=True)
class Scope:
    """What the names in a team file stand for. A game's own come before ours, so that a new word breaks no file."""

    constants: Mapping[str, float]
    names: GameNames = NO_NAMES
    positions: Collection[str] = ()

    @cached_property
    def variables(self) -> dict[str, int]:
        listed = [*VARIABLES, *(f"{place}_distance" for place in self.names.places), *self.names.variables]
        return {name: number for number, name in enumerate(listed)}


@dataclass(frozen=True)
class Section:
    values: Mapping[str, Any]
    file: TomlFile
    table: str = ""  # its header
    index: int = 0  # among tables with that header
    label: str = ""
    line_key: str | None = None  # for an inline table, the key whose line it is on

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def fault(self, key: str | None, cause: str) -> TeamError:
        place = self.file.place(self.line_key or key, self.table, self.index)
        return TeamError(f"{place}: {self.label + ': ' if self.label else ''}{cause}")

    def allow(self, keys: Collection[str], what: str = "key") -> None:
        for key in self.values:
            if key not in keys:
                raise self.fault(key, f"there is no {what} '{key}'. {suggest(key, keys)}")

    def child(self, key: str, label: str = "") -> "Section":
        """The table under `key`, which may be missing."""
        values, header = self.values.get(key, {}), f"{self.table}.{key}".lstrip(".")
        if not isinstance(values, dict):
            raise self.fault(key, f"{key} must be a table, under a line [{header}].")
        if self.file.has_table(header) or not self.table:
            return Section(values, self.file, header, 0, label or self.label)
        return Section(values, self.file, self.table, self.index, label or self.label, self.line_key or key)

    def named_children(self, key: str) -> dict[str, "Section"]:
        """The tables under lines [[key]], by their names."""
        tables, found = self.values.get(key, []), {}
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise self.fault(key, f"each {key} must stand under a line [[{key}]], with two brackets.")
        for index, table in enumerate(tables):
            name = Section(table, self.file, key, index, key).text("name")
            section = Section(table, self.file, key, index, f"{key} '{name}'")
            if name in found:
                raise section.fault("name", f"an earlier {key} has the same name. Rename one of them.")
            found[name] = section
        return found

    def text(self, key: str, default: str | None = None) -> str:
        if key not in self and default is not None:
            return default
        if key not in self:
            raise self.fault(None, f'the {key} is missing. Add a line {key} = "...".')
        value = self.values[key]
        if not isinstance(value, str) or not (value.strip() or default == ""):
            raise self.fault(key, f"{key} must be text in quotes, and not empty.")
        return value

    def texts(self, key: str, example: str) -> list[str]:
        values = self.values.get(key, [])
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise self.fault(key, f"{key} must be a list of {example}.")
        return values

    def flag(self, key: str) -> bool:
        value = self.values.get(key, False)
        if not isinstance(value, bool):
            raise self.fault(key, f"{key} must be true or false, without quotes.")
        return value

    def word(self, key: str, choices: Collection[str], what: str, default: str | None = None) -> str:
        text = self.text(key, default).strip()
        for word in (text, text.lower()):
            if word in choices:
                return word
        raise self.fault(key, f"'{text}' is not {what}. {suggest(text, choices)}")

    def number(
        self, key: str, constants: Mapping[str, float], default: float, least: float = -1e9, most: float = 1e9
    ) -> float:
        """A number, or the name of a parameter in quotes."""
        value = self.values.get(key, default)
        if isinstance(value, str):
            if value not in constants:
                advice = suggest(value, constants) if constants else "Write a number, without quotes."
                raise self.fault(key, f"{key} names no parameter: '{value}'. {advice}")
            value = constants[value]
        if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
            limits = "" if math.isclose(least, -1e9) else f" from {least:g} to {most:g}"
            raise self.fault(key, f"{key} must be a finite number{limits}, not {value!r}.")
        return float(value)

    def expression(self, key: str, scope: Scope, default: str) -> tuple[Instruction, ...]:
        value = self.values.get(key)
        text = str(value).lower() if isinstance(value, bool) else self.text(key, default)
        try:
            return tuple(compile_condition(text, scope.variables, scope.constants))
        except TeamError as error:
            raise self.fault(key, str(error)) from None
