"""A `Controller` runs a Python team for a host: it shows the team its view, and passes on its commands."""

import contextlib
import copy
import dataclasses
import io
import operator
import pickle
import reprlib
import sys
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import AbstractContextManager
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.python import files
from fieldcraft.brain.python.commands import Commands
from fieldcraft.brain.python.files import PythonFile
from fieldcraft.brain.python.team import Drive, Order, Release, Team
from fieldcraft.brain.python.view import Ally, Enemy, TeamContext, TeamView
from fieldcraft.brain.rule_files.rules import in_effect, read_tactics
from fieldcraft.brain.rule_files.sections import NO_NAMES, GameNames, Section
from fieldcraft.brain.rule_files.tables import MOST_GUESSES
from fieldcraft.brain.rule_files.team import RuleTeam, bundled_teams, load_team, team_from_sources, team_from_text
from fieldcraft.brain.vocabulary import trigger_names
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError, TeamError, suggest
from fieldcraft.core.files import PathLike
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.levels.level import TEAMS
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

TeamSource: TypeAlias = PathLike | Team | type[Team]

# The compiled tick always has rules. Unless a Python team has its own, a bot without a command stands still.
_STAND_BY = TomlFile("python", '[[rule]]\nname = "(no command yet)"\nbehaviour = "camp"\ntarget = "here"\n')


class Controller:
    """One Python team, in one match."""

    def __init__(self, source: PythonFile | Team | type[Team], side: int) -> None:
        self.side = side
        self.source = source if isinstance(source, PythonFile) else None
        self.watch: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext  # entered while it thinks
        self.context: TeamContext | None = None  # which the host gives it
        self._module: ModuleType | None = None
        if isinstance(source, PythonFile):
            self._module, self.file = source.run(), source.name
            source = source.team_class(self._module)
        else:
            kind = source if isinstance(source, type) else type(source)
            self.file = getattr(sys.modules.get(kind.__module__), "__file__", None) or kind.__name__
        self.team = files.new_team(source, self.file) if isinstance(source, type) else source
        files.check_team(self.team, self.file)
        self.name = files.printable(self.team.name).strip() or type(self.team).__name__
        self._tactics = _tactics_of(self.team, self.file)
        self.every_tick = files.defines(type(self.team), "on_tick")

    def stand_in(self, names: GameNames) -> RuleTeam:
        """The rules that the compiled tick runs for this team."""
        text, guesses = self.team.rule_file, self.team.belief_guesses
        if text is None:
            rules = team_from_sources([_STAND_BY], {}, names)
        elif text in bundled_teams():
            rules = load_team(text, names)
        elif isinstance(text, str) and "=" in text:
            rules = team_from_text(f"the rule_file in {self.file}", text, names)
        else:
            advice = suggest(str(text), bundled_teams())
            raise TeamError(f"{self.file}: rule_file must be a bundled team's name, or a rule file's text. {advice}")
        if not isinstance(guesses, int) or not 0 <= guesses <= MOST_GUESSES:
            raise TeamError(f"{self.file}: belief_guesses must be from 0 to {MOST_GUESSES}, not {guesses!r}.")
        return dataclasses.replace(
            rules,
            name=self.name,
            description=(type(self.team).__doc__ or "").strip().partition("\n")[0],
            tactics=self._tactics or rules.tactics,
            belief=dataclasses.replace(rules.belief, guesses=guesses or rules.belief.guesses),
        )

    def consult(self, commands: Commands, graph: SpotGraph, taken: Container[int]) -> str | None:
        """Let the team command its bots for the coming tick, but for those `taken`. Returns its fault, if any."""
        board = commands.board
        triggers, bots = int(board.team[0]["triggers"]), len(board.allies) + len(board.enemies)
        if not triggers and not self.every_tick:
            return None
        assert self.context is not None
        known = Blackboard._make((table[:0] if table is board.walks else table).copy() for table in board)
        view, given = TeamView(known, self.context, trigger_names(triggers), graph), []
        try:
            with self.watch():
                if triggers:
                    given += _listed(self.team.on_trigger(view), bots)
                if self.every_tick:
                    given += _listed(self.team.on_tick(view), bots)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return files.describe_exception(error, self.file)
        for command in given:
            try:
                self._pass_on(commands, command, taken)
            except Exception as error:  # the values are the team's own, and can fail in any way when read
                cause = str(error) if isinstance(error, ArgumentError) else f"{type(error).__name__}: {error}."
                return files.printable(f"{self.file}: impossible order. {cause}")
        return None

    def _pass_on(self, commands: Commands, command: object, taken: Container[int]) -> None:
        if not isinstance(command, Order | Drive | Release):
            raise ArgumentError(f"A command is an Order or a Drive, or else a Release, not {reprlib.repr(command)}.")
        if (bot := _number(command.bot)) not in (own := commands.allies):
            raise ArgumentError(f"{TEAMS[self.side].title()} has bots {own[0]} to {own[-1]}, not {reprlib.repr(bot)}.")
        if bot in taken:
            return
        if isinstance(command, Order):
            target, shoot = _number(command.target), _number(command.shoot)
            commands.order(
                as_index(bot, "bot"),
                command.behaviour,
                target,
                shoot,
                command.footwork,
                _number(command.face),
                command.crouch,
            )
        elif isinstance(command, Release):
            commands.release(as_index(bot, "bot"))
        else:
            commands.drive(as_index(bot, "bot"), command.move, command.face, _number(command.shoot), command.crouch)

    def __copy__(self) -> "Controller":
        twin = object.__new__(Controller)
        shared = {} if self.context is None else {id(self.context.level): self.context.level}
        try:
            team, context = copy.deepcopy((self.team, self.context), shared)
        except Exception as error:
            raise TeamError(f"The team '{self.name}' cannot be copied: {error}. Give it a __getstate__.") from error
        vars(twin).update(vars(self), team=team, context=context)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A file's classes can be imported from nowhere, so they go by name, beside the file's text."""
        home, stream = getattr(self._module, "__name__", None), io.BytesIO()

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                if home and isinstance(value, type | FunctionType) and value.__module__ == home:
                    return None if "<" in value.__qualname__ else value.__qualname__
                return None

        try:
            Pickler(stream).dump((self.team, self.context))
        except Exception as error:
            raise TeamError(f"The team '{self.name}' cannot be pickled: {error}. Give it a __getstate__.") from error
        return {**vars(self), "team": stream.getvalue(), "context": None, "_module": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        module = self._module = None if self.source is None else self.source.run()

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: str) -> Any:
                return operator.attrgetter(name)(module)

        self.team, self.context = Unpickler(io.BytesIO(state["team"])).load()


def enlist(
    source: TeamSource | RuleTeam | PythonFile | Controller, side: int, names: GameNames = NO_NAMES
) -> tuple[RuleTeam, Controller | None]:
    """The rules for the compiled tick, and a controller if the team is written in Python."""
    if spec := files.split_spec(source):
        source = files.read_python_file(*spec)
    if isinstance(source, PythonFile | Team) or (isinstance(source, type) and issubclass(source, Team)):
        source = Controller(source, side)
    if isinstance(source, Controller):
        return source.stand_in(names), source
    if isinstance(source, type):
        raise TeamError(f"{source.__name__} is not a team. Derive it from fieldcraft.Team.")
    return load_team(source, names), None


def _tactics_of(team: Team, file: str) -> tuple[tuple[str, float], ...]:
    weights = team.tactics
    if not isinstance(weights, Mapping) or not all(isinstance(key, str) for key in weights):
        raise TeamError(f'{file}: a team\'s `tactics` must be a dict of weights, such as {{"threats": 2}}.')
    return in_effect(read_tactics(Section(weights, TomlFile(file, ""), label="tactics"), {}))


def _listed(commands: Any, bots: int) -> list[object]:
    """Runs a generator out, as that is the team's code too. An endless one is cut short."""
    if commands is None:
        return []
    if isinstance(commands, str | Mapping) or not isinstance(commands, Iterable):
        return [commands]
    listed = []
    for command in commands:
        listed.append(command)
        if len(listed) > 1000 * bots:
            raise TeamError(f"It gave over {1000 * bots:,} commands at once")
    return listed


def _number(value: Any) -> Any:
    return value.number if isinstance(value, Ally | Enemy) else value
