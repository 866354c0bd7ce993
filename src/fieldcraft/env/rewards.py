"""Rewards: the terms that a step's events add up to, each with its weight."""

import numbers
import reprlib
from collections.abc import Mapping

import numpy as np

from fieldcraft.brain.blackboard import OVER
from fieldcraft.brain.event_log import KILL, PICKUP, SCORE, SHOT, TAKE
from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.env.features import BASE_NEARNESS, FLAG_NEARNESS, Features
from fieldcraft.env.observing import metres_of
from fieldcraft.game.simulation.state import World, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, Table, row_type

TERMS = (
    *("outcome", "kill", "death", "damage_dealt", "damage_taken", "pickup", "capture", "item", "progress", "time"),
    *("point", "point_conceded", "in_zone", "miss"),
)
WEIGHTS = row_type(**dict.fromkeys(TERMS, np.float64))
# What a bot has earned in this step, and what `progress` and the points are measured from.
ACCOUNT = row_type(reward=np.float64, metres=np.float64, objective=np.int64, lead=np.int64)

_HEAVIEST = 1e12


def as_weights(given: Mapping[str, float] | None) -> dict[str, float]:
    """Every term's weight."""
    if not isinstance(given, Mapping | None):
        raise ArgumentError(f'rewards must be a dict of weights, such as {{"kill": 0.1}}, not {reprlib.repr(given)}.')
    weights = dict.fromkeys(TERMS, 0.0) | {"outcome": 1.0}
    for term, weight in (given or {}).items():
        if term not in TERMS:
            raise ArgumentError(f"There is no reward term {term!r}. {suggest(str(term), TERMS)}")
        if (
            isinstance(weight, bool)
            or not isinstance(weight, numbers.Real)
            or not -_HEAVIEST <= float(weight) <= _HEAVIEST
        ):
            raise ArgumentError(f"The weight of '{term}' must be a finite number, not {reprlib.repr(weight)}.")
        weights[term] = float(weight)
    return weights


@kernel
def credit_tick(world: World, weights: Row, accounts: Table) -> None:
    """Add what the latest tick has earned each bot of both sides."""
    for k in range(world.log.cursor[0].latest, world.log.cursor[0].used):
        event = world.log.events[k]
        if event.kind == SHOT:
            share = event.amount / world.situation[0].max_health
            accounts[event.bot].reward += weights.damage_dealt * share
            accounts[event.other].reward += weights.damage_taken * share
            accounts[event.bot].reward += weights.miss * (event.amount == 0.0)
        elif event.kind == KILL:
            accounts[event.bot].reward += weights.kill
            accounts[event.other].reward += weights.death
        elif event.kind == PICKUP:
            accounts[event.bot].reward += weights.pickup
        elif event.kind == SCORE:
            accounts[event.bot].reward += weights.capture
        elif event.kind == TAKE:
            accounts[event.bot].reward += weights["item"]
    for number in range(len(accounts)):
        accounts[number].reward += weights.time * TICK_SECONDS
        if world.situation[0].hill:
            _credit_hill(world, number, weights, accounts[number])


@kernel
def _credit_hill(world: World, number: int, weights: Row, account: Row) -> None:
    """At most one side scores on a tick, so the change in the lead says which."""
    points, side = world.situation[0].points, side_of(world, number)
    lead = points[side] - points[1 - side]
    if lead != account.lead:
        account.reward += (weights.point if lead > account.lead else weights.point_conceded) * TICK_SECONDS
    account.reward += weights.in_zone * world.bots[number].in_zone * TICK_SECONDS
    account.lead = lead


@kernel
def collect_reward(world: World, number: int, observation: Features, weights: Row, account: Row) -> float:
    """A bot's reward for the step that has just been observed. Its account is then clear."""
    situation, winner, side = world.situation[0], world.referee[0].winner, side_of(world, number)
    reward, account.reward = float(account.reward), 0.0
    if situation.phase == OVER and winner != NONE:
        reward += weights.outcome if winner == side else -weights.outcome

    carrying = situation.carrier == number
    nearness = observation[BASE_NEARNESS if carrying else FLAG_NEARNESS]
    objective = NONE if nearness == 0.0 else side if carrying else situation.flag_start
    metres = 0.0 if objective == NONE else metres_of(1.0 * nearness)
    if objective == account.objective:
        reward += weights.progress * (account.metres - metres)
    account.objective, account.metres = objective, metres
    return reward
