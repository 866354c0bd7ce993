"""Look-ahead chooses among a team's plans by playing each in a few short futures: a flat Monte Carlo search.

The futures are drawn from the team's belief, and every plan meets the same ones. The host supplies the forward model.
"""

import math
import random
from dataclasses import dataclass
from typing import Protocol

from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.decision.conditions import Instruction
from fieldcraft.brain.vocabulary import HEARTBEAT

# What a future is scored by. Each is the team's gain less the enemy's.
OUTCOMES = {
    "health": "the health of all bots together, in whole bots",
    "kills": "the kills",
    "points": "the seconds of holding the hill",
    "flag": "the flag's progress: 1 from its start to the team's own base",
    "win": "1 for winning the match, and -1 for losing it",
}


@dataclass(frozen=True)
class LookAhead:
    """A team file's plans, and how it chooses among them. `weights` has a number for each of the `OUTCOMES`."""

    plans: tuple[str, ...] = ()
    biases: tuple[float, ...] = ()
    when: tuple[Instruction, ...] = ()
    every: float = 1.0  # this and the next are in seconds
    horizon: float = 3.0
    budget: int = 0  # the ticks that one choice may simulate
    weights: tuple[float, ...] = ()

    @property
    def is_used(self) -> bool:
        return len(self.plans) > 1 and self.budget > 0


class ForwardModel(Protocol):
    """A game that can be played on from what one team knows."""

    def draw(self, lots: random.Random) -> None:
        """Make up a present that agrees with the team's blackboard, and the luck that will follow it."""

    def play(self, plan: int, ticks: int) -> tuple[float, ...]:
        """The `OUTCOMES` of following a plan from that present."""


def score_plans(board: Blackboard, look_ahead: LookAhead, model: ForwardModel) -> list[float]:
    """The mean score of each plan, with its bias."""
    situation, count = board.situation[0], len(look_ahead.plans)
    lots = random.Random(int(board.rng[0]) ^ int(situation["tick"]))
    ticks = max(1, round(look_ahead.horizon / situation["dt"]))
    futures, scores = look_ahead.budget // (count * ticks), list(look_ahead.biases)
    for _ in range(futures):
        model.draw(lots)
        for plan in range(count):
            outcomes = zip(look_ahead.weights, model.play(plan, ticks), strict=True)
            scores[plan] += math.fsum(weight * outcome for weight, outcome in outcomes) / futures
    return scores


def adopt_best(board: Blackboard, scores: list[float]) -> None:
    """A tie goes to the plan that the team has, and then to the earlier."""
    team = board.team[0]
    team.wants_plan = False
    if max(scores) > scores[team.plan]:
        team.plan = scores.index(max(scores))
        team.triggers |= HEARTBEAT
