"""Commands from Python are checked here, and then given by `orders.obey`. Bots are in the host's numbering."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import ANY_ENEMY, BY_HAND, BY_ORDER, BY_RULES, STRAIGHT_AHEAD, Blackboard, ground_of
from fieldcraft.brain.context import StandingPlace
from fieldcraft.brain.event_log import DECISION, EVENT
from fieldcraft.brain.orders import COMMAND, obey, subject_of
from fieldcraft.brain.vocabulary import ATTACK, BEHAVIOURS, DEFEND, HEARTBEAT, MOVE, SNEAK, TARGETS
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.jit.decorators import interpreted
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.checks import as_flag
from fieldcraft.primitives.tables import Table
from fieldcraft.scenes.points import inner_heading, inner_point
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.footwork import step_weights

Target = int | str | Sequence[float]
Trigger = int | bool | Literal["ahead"] | None
Weights = bool | Mapping[str, float]

STAND_STILL = (0.0, 0.0)  # the default move, on a scene too

_PLACES = list(TARGETS)[words.FLAG : words.HERE + 1]
_NO_GAZE = False, NONE, NONE, 0.0, 0.0
_obey, _subject_of, _ground_of = interpreted(obey), interpreted(subject_of), interpreted(ground_of)


class Commands:
    """For one team. `record` is told of each new order, as an event."""

    def __init__(
        self,
        level: Level | Scene,
        board: Blackboard,
        agents: Table,
        stand: StandingPlace,
        record: Callable[[Table], None] | None,
    ) -> None:
        self._level = level
        self.board, self._agents, self._stand, self._record = board, agents, stand, record
        first, first_enemy = int(board.team[0]["first"]), int(board.team[0]["first_enemy"])
        self.allies = range(first, first + len(board.allies))
        self._enemies = range(first_enemy, first_enemy + len(board.enemies))

    def drive(
        self, bot: int, move: Sequence[float], face: Sequence[float] | None, shoot: Trigger, crouch: bool = False
    ) -> None:
        throttle = (0.0, 0.0) if move is STAND_STILL else inner_heading(self._level, move, "move")
        look = (0.0, 0.0) if face is None else inner_heading(self._level, face, "face")
        if isinstance(shoot, numbers.Integral) and not isinstance(shoot, bool):
            enemy = self._enemy(bot, shoot)
        elif isinstance(shoot, str) and shoot == "ahead":
            enemy = STRAIGHT_AHEAD
        elif shoot in (None, False, True):
            enemy = ANY_ENEMY if shoot else NONE
        else:
            raise ArgumentError(f"shoot must be True, False or an enemy's number, or else 'ahead', not {shoot!r}.")
        self._give(bot, (BY_HAND, NONE, NONE, NONE, enemy, NONE, False, 0.0, *_NO_GAZE, *look, *throttle), crouch)

    def order(
        self,
        bot: int,
        behaviour: str,
        target: Target,
        shoot: int | None,
        footwork: Weights,
        gaze: Target | None,
        crouch: bool = False,
    ) -> None:
        is_switch = footwork is None or isinstance(footwork, bool | np.bool_)
        weights = None if is_switch and not footwork else step_weights(None if is_switch else footwork, "footwork")
        if behaviour not in BEHAVIOURS:
            raise ArgumentError(f"There is no behaviour {behaviour!r}. {suggest(str(behaviour), BEHAVIOURS)}")
        code, subject, row = BEHAVIOURS.index(behaviour), NONE, self.board.allies[bot - self.allies.start]
        point, face = _ground_of(row), row["face"]
        if shoot is not None and code in (ATTACK, SNEAK, MOVE):
            raise ArgumentError(f"Only defend, flee and camp take an enemy to shoot, and {behaviour} does not.")
        enemy = NONE if shoot is None else self._enemy(bot, shoot)

        if code in (ATTACK, SNEAK):
            word, subject = words.NEAREST_ENEMY, self._enemy(bot, target)
            enemy = subject
        elif code == DEFEND or isinstance(target, numbers.Integral):
            other = self._number(target, "target")
            if other == bot or (code == DEFEND and other not in self.allies):
                raise ArgumentError(f"Bot {bot} cannot {behaviour} with bot {other} as its target. Choose a team mate.")
            word, team = (
                (words.NEAREST_ALLY, self.allies) if other in self.allies else (words.NEAREST_ENEMY, self._enemies)
            )
            subject = team.index(other)
        elif isinstance(target, str):
            if target not in _PLACES:
                raise ArgumentError(f"There is no place '{target}'. {suggest(target, _PLACES)}")
            word = list(TARGETS).index(target)
        else:
            (x, y, _), face = self._stand(inner_point(self._level, target, "target"))
            word, point = words.POINT, (x, y)
        steps = weights is not None, 0.0 if weights is None else weights
        self._give(
            bot, (BY_ORDER, code, word, subject, enemy, face, *steps, *self._gaze(gaze), *point, 0.0, 0.0), crouch
        )

    def _gaze(self, gaze: Target | None) -> tuple[bool, int, int, float, float]:
        if gaze is None:
            return _NO_GAZE
        if isinstance(gaze, numbers.Integral):
            other = self._number(gaze, "face")
            if other in self.allies:
                return True, words.NEAREST_ALLY, self.allies.index(other), 0.0, 0.0
            return True, words.NEAREST_ENEMY, self._enemies.index(other), 0.0, 0.0
        if not isinstance(gaze, str):
            return True, words.POINT, NONE, *inner_point(self._level, gaze, "face")[:2]
        if gaze != "threat":
            raise ArgumentError(f"A bot can face another bot, a point or 'threat', and not '{gaze}'.")
        if not self.board.guesses.shape[1]:
            raise ArgumentError("To face 'threat' the team needs a belief. Give it one, as with belief_guesses = 24.")
        return True, words.THREAT, NONE, 0.0, 0.0

    def release(self, bot: int) -> None:
        """Hand a bot back to its team's rules. It stands where it is until they decide."""
        row = self.board.allies[bot - self.allies.start]
        if row.control != BY_RULES:
            stand = words.CAMP, words.HERE, NONE, NONE, row.face, False, 0.0, *_NO_GAZE, *_ground_of(row), 0.0, 0.0
            self._give(bot, (BY_RULES, *stand), False)
        row.rule, row.via, row.has_footwork = NONE, NONE, False
        self.board.team[0].triggers |= HEARTBEAT

    def _give(self, bot: int, fields: tuple[Any, ...], crouch: bool) -> None:
        board, me = self.board, bot - self.allies.start
        row, command = board.allies[me], np.array([(*fields, as_flag(crouch, "crouch"))], COMMAND)[0]
        if _obey(row, self._agents[me], command) and self._record and row.control == BY_ORDER:
            tick, triggers = board.situation[0]["tick"] + 1, board.team[0]["triggers"]  # it steers the coming tick
            self._record(
                np.array([(tick, DECISION, bot, _subject_of(board, row), NONE, triggers, row.x, row.y, row.z)], EVENT)
            )

    def _number(self, bot: object, name: str) -> int:
        return as_index(bot, name, 0, len(self.allies) + len(self._enemies) - 1)

    def _enemy(self, bot: int, other: object) -> int:
        if (number := self._number(other, "an enemy")) in self.allies:
            raise ArgumentError(f"Bot {number} is on bot {bot}'s own team. Red's bots come first, then blue's.")
        return self._enemies.index(number)
