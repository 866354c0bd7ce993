"""This module turns a checked team into the tables that the kernels read."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.context import MapData, StandingPlace
from fieldcraft.brain.decision.conditions import INSTRUCTION, STACK_SIZE, Instruction
from fieldcraft.brain.decision.locations import TARGET_SPEC
from fieldcraft.brain.decision.queries import QUESTION
from fieldcraft.brain.decision.rule_set import LOOK_AHEAD, ROLE, RULE, STANCE, RuleSet, TacticalSettings
from fieldcraft.brain.rule_files.rules import Where
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.core.errors import ArgumentError, TeamError
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Row, Table
from fieldcraft.scenes.points import inner_point
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.positioning.terms import QUERY
from fieldcraft.tactics.routing.costs import CONSIDERATIONS, WEIGHTING, calm_factors
from fieldcraft.tactics.shots import COMBAT_FIELDS

_INSIDE = 0.9  # of a zone's radius, so that a nudge does not put a bot out of it
_SHAPES_QUERIES = ["scale", "zone_radius", "radius", *COMBAT_FIELDS]  # of the situation


class _Program(NamedTuple):
    """The tables that are the same on every level."""

    rules: Table
    targets: Table
    roles: Table
    stances: Table
    look_ahead: Table
    code: Table
    questions: Table
    weighting: Table
    appetites: Floats


def new_rule_set(
    team: RuleTeam, bots: int, map_data: MapData, situation: Row, level: Level | Scene, stand: StandingPlace
) -> RuleSet:
    program = _compile(team, float(situation["dt"]))
    queries = np.frombuffer(bytearray(_queries(team, tuple(situation[name] for name in _SHAPES_QUERIES))), QUERY)
    targets, weighting = program.targets.copy(), program.weighting
    for target in (targets[k] for k in np.flatnonzero(targets["word"] == words.POINT)):
        written = [target.x, target.y, target.z][: 2 if math.isnan(target.z) else 3]
        try:
            given = inner_point(level, written, "each point")
        except ArgumentError as error:
            raise TeamError(f"{team.name}: on {level.name}, {error}") from None
        point, target.detail = stand(given)
        target.x, target.y, target.z = point if target.is_goal else given
    calm = map_data.walking.weights
    if team.tactics and (weighting[0].exposure or weighting[0].cover):
        calm = calm * calm_factors(map_data.graph, map_data.graph.faces["spot"], weighting[0])
    tactical = TacticalSettings(program.questions, queries, weighting, program.appetites, calm)
    values, stack = np.zeros((bots + 1, len(words.VARIABLES))), np.empty(STACK_SIZE)
    facts = np.frombuffer(values, words.FACTS)
    return RuleSet(
        program.rules,
        targets,
        program.roles,
        program.stances,
        program.look_ahead,
        program.code,
        facts,
        values,
        stack,
        team.reads,
        tactical,
    )


@functools.lru_cache(maxsize=256)
def _compile(team: RuleTeam, dt: float) -> _Program:
    code: list[Instruction] = []
    targets: list[tuple[Any, ...]] = []

    def added(steps: tuple[Instruction, ...]) -> int:
        code.extend(steps)
        return len(code)

    def target(
        where: Where | None,
        positions: Sequence[str] = (),
        places: Sequence[str] = team.names.places,
        is_goal: bool = True,
    ) -> int:
        if where is None:
            return NONE
        if not isinstance(where, str):
            targets.append((words.POINT, NONE, *(*where, math.nan)[:3], is_goal))
        elif where in positions or where in places:
            word, names = (words.POSITION, positions) if where in positions else (words.NAMED, places)
            targets.append((word, names.index(where), 0.0, 0.0, 0.0, is_goal))
        else:
            targets.append((words.THREAT if where == "threat" else _word(where), NONE, 0.0, 0.0, 0.0, is_goal))
        return len(targets) - 1

    rules = []
    for rule in team.rules:
        goes = rule.behaviour in ("move", "flee", "camp") and rule is not team.rules[-1]
        goal = target(rule.target, [query.name for query in team.positions]) if goes else target(rule.target, (), ())
        aims = goal, target(rule.face, is_goal=False), _word(rule.shoot)
        footwork = rule.footwork is not None, rule.footwork or 0.0, rule.own_terms
        rules.append(
            (len(code), added(rule.code), added(rule.crouch), words.BEHAVIOURS.index(rule.behaviour), *aims, *footwork)
        )
    roles = [(len(code), added(role.when), added(role.prefer), role.bots) for role in team.roles]
    stances = [(len(code), added(stance.when), stance.weights) for stance in team.stances]
    look_ahead = [(len(code), added(team.look_ahead.when), round(team.look_ahead.every / dt))]

    questions = []
    for each in team.positions:
        about = target(each.around), target(each.place), _word(each.enemy), math.ceil(each.keep / dt)
        questions.append((*about, each.inertia, -1.0 if each.unseen is None else each.unseen, each.for_squad))
    given = dict(team.tactics)
    return _Program(
        np.array(rules, RULE),
        np.array(targets, TARGET_SPEC),
        np.array(roles, ROLE),
        np.array(stances, STANCE),
        np.array(look_ahead * team.look_ahead.is_used, LOOK_AHEAD),
        np.array(code, INSTRUCTION),
        np.array(questions, QUESTION),
        np.array([tuple(given.get(cost, 0.0) for cost in CONSIDERATIONS)] if given else [], WEIGHTING),
        np.array([given.get(name, usual) for name, usual in words.DEFAULT_APPETITES.items()]),
    )


@functools.lru_cache(maxsize=256)
def _queries(team: RuleTeam, figures: tuple[float, ...]) -> bytes:
    """As bytes, since each match needs its own, and NumPy is slow to copy records."""
    scale, zone_radius, *shared = figures
    queries = np.zeros(len(team.positions), QUERY)
    for each, query in zip(team.positions, queries, strict=True):
        query.within, query.range = each.within * scale, each.range * scale
        query.weights, query.least = each.weights, each.least
        query.place_radius = _INSIDE * zone_radius if each.place_radius is None else each.place_radius * scale
    for name, value in zip(_SHAPES_QUERIES[2:], shared, strict=True):
        queries[name] = value
    return queries.tobytes()


def _word(name: str | None) -> int:
    return NONE if name is None else list(words.TARGETS).index(name)
