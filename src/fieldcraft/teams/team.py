"""Teams, and the rule files that they are read from."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.core.files import PathLike, read_text
from fieldcraft.core.tables import Table
from fieldcraft.core.toml_files import MAX_TOML_BYTES, TomlFile
from fieldcraft.mesh.mesh import NONE
from fieldcraft.teams.conditions import INSTRUCTION
from fieldcraft.teams.deciding import RULE
from fieldcraft.teams.rules import FALLBACK, Rule, read_rule
from fieldcraft.teams.vocabulary import BEHAVIOURS, POINT, TARGETS

FORMAT_VERSION = 1

_BUNDLED = Path(__file__).parent / "bundled"
_KEYS = ("version", "name", "description", "rule")


@dataclass(frozen=True)
class RuleTeam:
    name: str
    description: str
    rules: tuple[Rule, ...]  # the last always applies

    @functools.cached_property
    def tables(self) -> tuple[Table, Table]:
        """The rules and their code, as the kernels read them."""
        rows, start, targets = [], 0, list(TARGETS)
        for rule in self.rules:
            target, point = (
                (targets.index(rule.target), (0, 0)) if isinstance(rule.target, str) else (POINT, rule.target)
            )
            shoot = NONE if rule.shoot is None else targets.index(rule.shoot)
            rows.append((start, start + len(rule.code), BEHAVIOURS.index(rule.behaviour), target, shoot, NONE, *point))
            start += len(rule.code)
        return np.array(rows, RULE), np.array([step for rule in self.rules for step in rule.code], INSTRUCTION)


@functools.cache
def bundled_teams() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _BUNDLED.glob("*.toml")))


def load_team(source: PathLike | RuleTeam) -> RuleTeam:
    """A team from a bundled name or a rule file."""
    if isinstance(source, RuleTeam):
        return source
    if not isinstance(source, str | os.PathLike):
        raise TeamError(f"A team is a bundled name or the path of a .toml file, not {source!r}.")
    if source in bundled_teams():
        return _bundled(source)
    path = Path(source)
    if not path.suffix and not path.is_file():
        raise TeamError(f"There is no team '{source}'. {suggest(str(source), bundled_teams())} Or give a .toml file.")
    return parse_team(TomlFile(str(source), read_text(path, MAX_TOML_BYTES)))


@functools.cache
def _bundled(name: str) -> RuleTeam:
    return load_team(_BUNDLED / f"{name}.toml")


@functools.lru_cache(maxsize=256)
def parse_team(file: TomlFile) -> RuleTeam:
    document = file.parse(TeamError)
    version = document.get("version", 1)
    if version != FORMAT_VERSION:
        raise TeamError(
            f"{file.place('version')}: this Fieldcraft reads team files of version {FORMAT_VERSION}, not {version!r}. "
            "Upgrade Fieldcraft, or correct the number."
        )
    for key, value in document.items():
        if key not in _KEYS:
            raise TeamError(f"{file.place(key)}: a team file has no key '{key}'. {suggest(key, _KEYS)}")
        if key in ("name", "description") and not isinstance(value, str):
            raise TeamError(f"{file.place(key)}: the {key} must be text in quotes.")
    tables = document.get("rule")
    if not isinstance(tables, list) or not tables or not all(isinstance(table, dict) for table in tables):
        raise TeamError(f"{file.place('rule')}: a team needs at least one rule, each under a line [[rule]].")

    rules: list[Rule] = []
    for index, table in enumerate(tables):
        place = functools.partial(file.place, table="rule", index=index)
        rule = read_rule(table, {}, place)
        if any(rule.name == earlier.name for earlier in rules):
            raise TeamError(f"{place('name')}: an earlier rule is also named '{rule.name}'. Rename one of them.")
        rules.append(rule)
    return RuleTeam(document.get("name") or Path(file.name).stem, document.get("description", ""), (*rules, FALLBACK))
