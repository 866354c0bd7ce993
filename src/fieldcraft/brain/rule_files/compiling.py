"""A checked team becomes the tables that the kernels read."""

import functools
import math

import numpy as np

from fieldcraft.brain.context import MapData, StandingPlace
from fieldcraft.brain.decision.conditions import INSTRUCTION, STACK_SIZE, Instruction
from fieldcraft.brain.decision.queries import QUESTION
from fieldcraft.brain.decision.rule_set import ROLE, RULE, RuleSet, TacticalSettings
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.vocabulary import BEHAVIOURS, DEFAULT_APPETITES, FACTS, POINT, POSITION, TARGETS, VARIABLES
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Row, Table
from fieldcraft.tactics.positioning.query import QUERY
from fieldcraft.tactics.routing.costs import CONSIDERATIONS, WEIGHTING, calm_factors


def _word(name: str | None) -> int:
    return NONE if name is None else list(TARGETS).index(name)


@functools.lru_cache(maxsize=256)
def _program(team: RuleTeam) -> tuple[Table, Table, Table]:
    code: list[Instruction] = []

    def added(steps: tuple[Instruction, ...]) -> int:
        code.extend(steps)
        return len(code)

    queries, rules = [position.name for position in team.positions], []
    for rule in team.rules:
        if not isinstance(rule.target, str):
            target, detail, point = POINT, NONE, rule.target
        elif rule.target in queries and rule.behaviour in ("move", "flee", "camp") and rule is not team.rules[-1]:
            target, detail, point = POSITION, queries.index(rule.target), (0, 0)
        else:
            target, detail, point = _word(rule.target), NONE, (0, 0)
        span = len(code), added(rule.code)
        footwork = rule.footwork is not None, rule.footwork or 0.0
        rules.append((*span, BEHAVIOURS.index(rule.behaviour), target, _word(rule.shoot), detail, *point, *footwork))
    roles = [(len(code), added(role.when), added(role.prefer), role.bots) for role in team.roles]
    return np.array(rules, RULE), np.array(roles, ROLE), np.array(code, INSTRUCTION)


def new_rule_set(team: RuleTeam, bots: int, map_data: MapData, situation: Row, stand: StandingPlace) -> RuleSet:
    shared, roles, code = _program(team)
    rules, facts = shared.copy(), np.zeros(bots, FACTS)
    for rule in (rules[k] for k in np.flatnonzero(rules["target"] == POINT)):
        (rule.x, rule.y), rule.detail = stand((rule.x, rule.y))
    questions, queries, weighting, appetites = _preferences(team, float(situation["scale"]), float(situation["dt"]))
    calm = map_data.walking.weights
    if team.tactics and (weighting[0].exposure or weighting[0].cover):
        calm = calm * calm_factors(map_data.graph, map_data.graph.faces["spot"], weighting[0])
    tactical = TacticalSettings(questions, queries, weighting, appetites, calm)
    values = facts.view(np.float64).reshape(bots, len(VARIABLES))
    return RuleSet(rules, roles, code, facts, values, np.empty(STACK_SIZE), team.reads_ground, tactical)


@functools.lru_cache(maxsize=256)
def _preferences(team: RuleTeam, scale: float, dt: float) -> tuple[Table, Table, Table, Floats]:
    """Those of the tactical settings that are the same on every level. No kernel writes to them."""
    questions = [
        (*map(_word, (each.around, each.enemy, each.place)), math.ceil(each.keep / dt)) for each in team.positions
    ]
    queries = [(each.within * scale, each.range * scale, each.weights, each.least, False) for each in team.positions]
    given = dict(team.tactics)
    weighting = [tuple(given.get(cost, 0.0) for cost in CONSIDERATIONS)] if given else []
    appetites = [given.get(name, usual) for name, usual in DEFAULT_APPETITES.items()]
    return np.array(questions, QUESTION), np.array(queries, QUERY), np.array(weighting, WEIGHTING), np.array(appetites)
