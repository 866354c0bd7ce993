"""Teams, and the rule files that they are read from."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fieldcraft.brain.decision.conditions import VARIABLE
from fieldcraft.brain.rule_files.inheritance import Parameter, merge_files, read_top
from fieldcraft.brain.rule_files.rules import (
    FALLBACK,
    PositionQuery,
    Role,
    Rule,
    in_effect,
    read_footwork,
    read_position,
    read_role,
    read_rule,
    read_tactics,
)
from fieldcraft.brain.vocabulary import ANALYSIS_VARIABLES, VARIABLES
from fieldcraft.core.errors import FieldcraftError, TeamError, suggest
from fieldcraft.core.files import PathLike, read_text
from fieldcraft.core.toml_files import MAX_TOML_BYTES, TomlFile

_BUNDLED = Path(__file__).parents[1] / "teams"
_MAX_CHAIN = 16
_MAX_RULES = 1000
_ANALYSED = frozenset(list(VARIABLES).index(name) for name in ANALYSIS_VARIABLES)


@dataclass(frozen=True, eq=False)
class RuleTeam:
    name: str
    description: str
    rules: tuple[Rule, ...]  # the last always applies
    roles: tuple[Role, ...] = ()
    positions: tuple[PositionQuery, ...] = ()
    tactics: tuple[tuple[str, float], ...] = ()  # empty for a team that goes by the shortest way
    parameter_list: tuple[tuple[str, Parameter], ...] = ()
    sources: tuple[TomlFile, ...] = ()  # its own file, then those that it extends

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.parameter_list)

    @property
    def extends_bundled(self) -> bool:
        return any(read_top(file).text("extends", "") in bundled_teams() for file in self.sources)

    @functools.cached_property
    def reads_ground(self) -> bool:
        code = [*(rule.code for rule in self.rules), *(role.when + role.prefer for role in self.roles)]
        return any(op == VARIABLE and number in _ANALYSED for steps in code for op, number, _ in steps)

    @functools.cached_property
    def uses_analysis(self) -> bool:
        intercepts = any(rule.target == "interception" for rule in self.rules)
        return bool(self.reads_ground or self.positions or self.tactics or intercepts)

    def with_values(self, values: Mapping[str, float]) -> "RuleTeam":
        """The same team with other values for some of its parameters."""
        return team_from_sources(self.sources, values)


@functools.cache
def bundled_teams() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _BUNDLED.glob("*.toml")))


def load_team(source: PathLike | RuleTeam) -> RuleTeam:
    """A team from a bundled name or a rule file."""
    if isinstance(source, RuleTeam):
        return source
    if not isinstance(source, str | os.PathLike):
        raise TeamError(f"A team is a bundled name or the path of a .toml file, not {source!r}.")
    return _bundled(source) if source in bundled_teams() else team_from_sources(_chain(source))


@functools.cache
def _bundled(name: str) -> RuleTeam:
    return team_from_sources(_chain(name))


def _read(source: PathLike, folder: Path) -> tuple[Path, TomlFile]:
    if source in bundled_teams():
        path = _BUNDLED / f"{source}.toml"
        return path, TomlFile(path.name, read_text(path))
    path = folder / source
    if not path.suffix and not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on some names
        raise TeamError(f"There is no team '{source}'. {suggest(str(source), bundled_teams())} Or give a .toml file.")
    return path, TomlFile(str(path), read_text(path, MAX_TOML_BYTES))


def _chain(source: PathLike) -> tuple[TomlFile, ...]:
    path, file = _read(source, Path())
    chain = {path.resolve(): file}
    while "extends" in (top := read_top(file)):
        parent = top.text("extends")
        try:
            path, file = _read(parent, path.parent)
        except FieldcraftError as error:
            raise top.fault("extends", f"cannot extend '{parent}'. {error}") from None
        if path.resolve() in chain:
            circle = " extends ".join(link.name for link in (*chain.values(), file))
            raise top.fault("extends", f"the files extend each other in a circle: {circle}. Remove one link.")
        if len(chain) == _MAX_CHAIN:
            raise top.fault("extends", f"more than {_MAX_CHAIN} files extend one another. Merge some of them.")
        chain[path.resolve()] = file
    return tuple(chain.values())


def team_from_sources(sources: Sequence[TomlFile], values: Mapping[str, float] | None = None) -> RuleTeam:
    """A team from the text of its files, which need not exist. `values` overrides parameters."""
    return _assemble(tuple(sources), tuple((values or {}).items()))


@functools.lru_cache(maxsize=256)
def _assemble(sources: tuple[TomlFile, ...], values: tuple[tuple[str, float], ...]) -> RuleTeam:
    tops = [read_top(file) for file in sources]
    top, merged = tops[0], merge_files(tops)
    for name, value in values:
        if name not in merged.parameters:
            raise top.fault("parameters", f"there is no parameter '{name}'. {suggest(name, merged.parameters)}")
        merged.parameters[name] = replace(merged.parameters[name], value=float(value))
    if not 1 <= len(merged.rules) <= _MAX_RULES:
        raise top.fault("rule", f"a team needs from 1 to {_MAX_RULES} rules, each under a line [[rule]].")

    numbers = {name: parameter.value for name, parameter in merged.parameters.items()}
    for name in merged.roles.keys() & numbers:
        raise merged.roles[name].fault("name", "a parameter has the same name. Rename one of them.")
    constants = {**numbers, **{name: number + 1.0 for number, name in enumerate(merged.roles)}}
    tactics = {key: weight for section in merged.tactics for key, weight in read_tactics(section, numbers).items()}
    footwork = None
    for link in reversed(tops):
        footwork = read_footwork(link, numbers, footwork)
    # A file that switches footwork off also overrules the weights of the rules that it inherits.
    off = next((k for k, link in enumerate(tops) if link.values.get("footwork") is False), len(tops))
    rules = []
    for section in merged.rules.values():
        rule = read_rule(section, constants, merged.positions, footwork)
        rules.append(replace(rule, footwork=footwork) if section.file in sources[off + 1 :] else rule)
    return RuleTeam(
        top.text("name", Path(sources[0].name).stem),
        top.text("description", ""),
        (*rules, replace(FALLBACK, footwork=footwork)),
        tuple(read_role(section, constants) for section in merged.roles.values()),
        tuple(read_position(name, section, numbers) for name, section in merged.positions.items()),
        in_effect(tactics),
        tuple(merged.parameters.items()),
        sources,
    )


def tuned_text(team: RuleTeam, values: Mapping[str, float], folder: PathLike = ".") -> str:
    """The team's own file, comments and all, with other values for its parameters, to be saved in `folder`."""
    import tomlkit

    document = tomlkit.parse(team.sources[0].text)
    if len(team.sources) > 1 and document["extends"] not in bundled_teams():
        try:
            document["extends"] = Path(os.path.relpath(team.sources[1].name, folder)).as_posix()
        except ValueError:  # on another drive
            document["extends"] = Path(team.sources[1].name).resolve().as_posix()
    parameters = document.setdefault("parameters", tomlkit.table())
    for name, value in values.items():
        if isinstance(parameters.get(name), dict):
            parameters[name]["value"] = float(value)
        else:
            parameters[name] = float(value)
    return tomlkit.dumps(document)
