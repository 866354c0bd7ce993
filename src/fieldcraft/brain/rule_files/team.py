"""This module loads a team from its rule file and the files that it extends."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fieldcraft.brain.decision.conditions import VARIABLE
from fieldcraft.brain.decision.look_ahead import LookAhead
from fieldcraft.brain.rule_files.inheritance import MergedFiles, Parameter, merge_files, read_top
from fieldcraft.brain.rule_files.rules import (
    FALLBACK,
    PositionQuery,
    Role,
    Rule,
    Stance,
    Where,
    in_effect,
    read_face,
    read_footwork,
    read_position,
    read_role,
    read_rule,
    read_stance,
    read_tactics,
)
from fieldcraft.brain.rule_files.sections import NO_NAMES, GameNames, Scope
from fieldcraft.brain.rule_files.tables import BeliefSettings, read_belief, read_look_ahead, read_names
from fieldcraft.brain.vocabulary import ANALYSIS_VARIABLES, BELIEF_VARIABLES, RARER_VARIABLES, VARIABLES
from fieldcraft.core.errors import FieldcraftError, TeamError, suggest
from fieldcraft.core.files import PathLike, read_text
from fieldcraft.core.toml_files import MAX_TOML_BYTES, TomlFile

_BUNDLED = Path(__file__).parents[1] / "teams"
_MAX_CHAIN = 16
_MAX_RULES = 1000
_NUMBERS = [
    frozenset(list(VARIABLES).index(name) for name in group)
    for group in (RARER_VARIABLES, BELIEF_VARIABLES, ANALYSIS_VARIABLES)
]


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
    look_ahead: LookAhead = field(default_factory=LookAhead)
    belief: BeliefSettings = field(default_factory=BeliefSettings)
    names: GameNames = NO_NAMES
    stances: tuple[Stance, ...] = ()

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.parameter_list)

    @property
    def extends_bundled(self) -> bool:
        return any(read_top(file).text("extends", "") in bundled_teams() for file in self.sources)

    @functools.cached_property
    def reads(self) -> tuple[bool, bool, bool]:
        """Whether any condition has a rarer variable, one of the belief, and one of the analysis."""
        code = [*(rule.code + rule.crouch for rule in self.rules), *(role.when + role.prefer for role in self.roles)]
        code += [*(stance.when for stance in self.stances), self.look_ahead.when]
        read = {number for steps in code for op, number, _ in steps if op == VARIABLE}
        rarer, belief, ground = (not read.isdisjoint(numbers) for numbers in _NUMBERS)
        return rarer, belief, ground

    @functools.cached_property
    def _words(self) -> set[Where | None]:
        """The built-in targets that it goes to, faces or searches round."""
        targets = {rule.target for rule in self.rules} - {query.name for query in self.positions}
        others = [*(rule.face for rule in self.rules), *(at for q in self.positions for at in (q.around, q.place))]
        return {*targets, *others} - {*self.names.places}

    @property
    def needs_belief(self) -> bool:
        expects = any(query.unseen for query in self.positions)
        return bool(self.reads[1] or expects or self.look_ahead.is_used or self._words & {"search", "threat"})

    @functools.cached_property
    def uses_analysis(self) -> bool:
        by_word = self._words & {"interception", "threat"}
        return bool(self.reads[2] or self.positions or self.tactics or self.belief.guesses or by_word)


@functools.cache
def bundled_teams() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _BUNDLED.glob("*.toml")))


def load_team(source: PathLike | RuleTeam | TomlFile, names: GameNames = NO_NAMES) -> RuleTeam:
    """A team from a bundled name or a rule file, which may use a game's own `names`."""
    if isinstance(source, RuleTeam):
        return source
    if isinstance(source, TomlFile):
        return team_from_sources(_on_bundled(source), {}, names)
    if not isinstance(source, str | os.PathLike):
        raise TeamError(f"A team is a bundled name or the path of a .toml file, not {source!r}.")
    return team_from_sources(
        _bundled(source) if source in bundled_teams() else _chain(*_read(source, Path())), {}, names
    )


def team_from_text(name: str, text: str, names: GameNames = NO_NAMES) -> RuleTeam:
    """From the text of a rule file that is kept in another file, `name`."""
    return team_from_sources(_chain(Path(name), TomlFile(name, text)), {}, names)


def _on_bundled(file: TomlFile) -> tuple[TomlFile, ...]:
    """Text that lies in no folder, and may come from a stranger, can extend a bundled team but name no file."""
    if "extends" not in (top := read_top(file)):
        return (file,)
    if (parent := top.text("extends")) not in bundled_teams():
        advice = suggest(parent, bundled_teams())
        raise top.fault("extends", f"a team that is given as text can extend only a bundled team. {advice}")
    return (file, *_bundled(parent))


@functools.cache
def _bundled(name: str) -> tuple[TomlFile, ...]:
    return _chain(*_read(name, Path()))


def _read(source: PathLike, folder: Path) -> tuple[Path, TomlFile]:
    if source in bundled_teams():
        path = _BUNDLED / f"{source}.toml"
        return path, TomlFile(path.name, read_text(path))
    path = folder / source
    if not path.suffix and not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on some names
        raise TeamError(f"There is no team '{source}'. {suggest(str(source), bundled_teams())} Or give a .toml file.")
    return path, TomlFile(str(path), read_text(path, MAX_TOML_BYTES))


def _chain(path: Path, file: TomlFile) -> tuple[TomlFile, ...]:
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


def team_from_sources(
    sources: Sequence[TomlFile], values: Mapping[str, float] | None = None, names: GameNames = NO_NAMES
) -> RuleTeam:
    """A team from the text of its files, which need not exist. `values` overrides parameters."""
    return _assemble(tuple(sources), tuple((values or {}).items()), names)


@functools.lru_cache(maxsize=256)
def _assemble(sources: tuple[TomlFile, ...], values: tuple[tuple[str, float], ...], given: GameNames) -> RuleTeam:
    tops = [read_top(file) for file in sources]
    top, merged = tops[0], merge_files(tops)
    for name, value in values:
        if name not in merged.parameters:
            raise top.fault("parameters", f"there is no parameter '{name}'. {suggest(name, merged.parameters)}")
        merged.parameters[name] = replace(merged.parameters[name], value=float(value))
    if not 1 <= len(merged.rules) <= _MAX_RULES:
        raise top.fault("rule", f"a team needs from 1 to {_MAX_RULES} rules, each under a line [[rule]].")

    numbers = {name: parameter.value for name, parameter in merged.parameters.items()}
    names = read_names(merged.tables["game"], given)
    scope = Scope(_constants(merged, numbers, names, given), names, merged.positions)
    tactics = {
        key: weight for section in merged.tables["tactics"] for key, weight in read_tactics(section, numbers).items()
    }
    footwork = face = None
    for link in reversed(tops):
        footwork, face = read_footwork(link, scope, footwork), read_face(link, scope, face)
    # A file that switches footwork off also overrules the weights of the rules that it inherits.
    off = next((k for k, link in enumerate(tops) if link.values.get("footwork") is False), len(tops))
    rules = []
    for section in merged.rules.values():
        rule = read_rule(section, scope, footwork, face)
        rules.append(replace(rule, footwork=footwork) if section.file in sources[off + 1 :] else rule)
    team = RuleTeam(
        top.text("name", Path(sources[0].name).stem),
        top.text("description", ""),
        (*rules, replace(FALLBACK, footwork=footwork, face=face)),
        tuple(read_role(section, scope) for section in merged.roles.values()),
        tuple(read_position(name, section, scope) for name, section in merged.positions.items()),
        in_effect(tactics),
        tuple(merged.parameters.items()),
        sources,
        read_look_ahead(merged.tables["look_ahead"], merged.plans, scope),
        names=names,
        stances=tuple(read_stance(section, scope) for section in merged.stances.values()),
    )
    return replace(team, belief=read_belief(merged.tables["belief"], numbers, team.needs_belief))


def _constants(merged: MergedFiles, numbers: dict[str, float], names: GameNames, given: GameNames) -> dict[str, float]:
    """The parameters, and a number for each role, plan and weapon. No bot ever has a weapon that the game lacks."""
    for name in merged.roles.keys() & numbers:
        raise merged.roles[name].fault("name", "a parameter has the same name. Rename one of them.")
    for name in merged.plans.keys() & {*numbers, *merged.roles}:
        raise merged.plans[name].fault("name", "a parameter or a role has the same name. Rename one of them.")
    weapons = {name: float(k if name in given.weapons else -2) for k, name in enumerate(names.weapons)}
    roles = {name: k + 1.0 for k, name in enumerate(merged.roles)}
    return {**weapons, **numbers, **roles, **{name: float(k) for k, name in enumerate(merged.plans)}}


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
