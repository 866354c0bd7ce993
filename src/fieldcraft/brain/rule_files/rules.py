"""This module reads and checks the parts of a team file: rules, roles, position queries and tactics."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fieldcraft.brain.decision.conditions import Instruction
from fieldcraft.brain.rule_files.sections import Scope, Section
from fieldcraft.brain.vocabulary import ALLY_TARGETS, BEHAVIOURS, ENEMY_TARGETS, TACTICS, TARGETS
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.scenes.points import as_coordinates
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK, STEP_TERMS
from fieldcraft.tactics.positioning.terms import SUBJECTS, TERMS
from fieldcraft.tactics.routing.costs import CONSIDERATIONS

_TARGETS_OF = {"attack": ENEMY_TARGETS, "sneak": ENEMY_TARGETS, "defend": ALLY_TARGETS}
_MAY_SHOOT = ("defend", "flee", "camp")
_QUERY_KEYS = (
    *("around", "within", "enemy", "preferred_range", "place", "place_radius"),
    *("keep", "inertia", "unseen", "squad", "weights", "require"),
)

Constants = Mapping[str, float]
Where = str | tuple[float, ...]  # a word, a name or a point
FootworkWeights = tuple[float, ...] | None  # a weight for each term of footwork, if there is any footwork


@dataclass(frozen=True)
class Rule:
    name: str
    when: str
    code: tuple[Instruction, ...]
    behaviour: str
    target: Where
    shoot: str | None
    footwork: FootworkWeights
    own_terms: tuple[bool, ...]  # those whose weights the rule itself gives, which no stance changes
    face: Where | None
    announce: str | None
    crouch: tuple[Instruction, ...] = ()


@dataclass(frozen=True)
class Stance:
    """Weights for footwork that apply while a condition holds; NaN for a term that it leaves alone."""

    when: tuple[Instruction, ...]
    weights: tuple[float, ...]


@dataclass(frozen=True)
class Role:
    name: str
    bots: int
    when: tuple[Instruction, ...]
    prefer: tuple[Instruction, ...]


@dataclass(frozen=True)
class PositionQuery:
    """A position query. Lengths are in metres; `weights` and `least` have a number for every term."""

    name: str
    around: Where
    within: float
    enemy: str | None
    range: float
    place: Where | None
    place_radius: float | None
    keep: float
    inertia: float
    unseen: float | None
    for_squad: bool
    weights: tuple[float, ...]
    least: tuple[float, ...]


def read_rule(section: Section, scope: Scope, footwork: FootworkWeights, face: Where | None) -> Rule:
    section.allow(
        ("name", "when", "behaviour", "target", "shoot", "face", "footwork", "announce", "crouch", "before", "after")
    )
    code, places = section.expression("when", scope, "true"), [*scope.names.places, *TARGETS]
    behaviour = section.word("behaviour", BEHAVIOURS, "a behaviour")
    target: Where
    if behaviour in _TARGETS_OF:
        target = section.word("target", _TARGETS_OF[behaviour], f"a target for {behaviour}")
    else:
        target = _where(section, "target", [*scope.positions, *places], f"a target for {behaviour}")
    if "shoot" in section and behaviour not in _MAY_SHOOT:
        raise section.fault("shoot", f"only {', '.join(_MAY_SHOOT)} take an enemy to shoot. Remove the line.")
    own = section.values.get("footwork")
    return Rule(
        section.text("name"),
        " ".join(str(section.values.get("when", "true")).split()),
        code,
        behaviour,
        target,
        section.word("shoot", ENEMY_TARGETS, "an enemy to shoot") if "shoot" in section else None,
        read_footwork(section, scope, footwork),
        tuple(isinstance(own, dict) and term in own for term in STEP_TERMS),
        read_face(section, scope, face),
        section.text("announce") if "announce" in section else None,
        section.expression("crouch", scope, "false") if "crouch" in section else (),
    )


def _where(section: Section, key: str, words: Collection[str], what: str, default: str | None = None) -> Where:
    if not isinstance(section.values.get(key), list):
        return section.word(key, words, what, default)
    try:
        return as_coordinates(section.values[key], "the target" if key == "target" else key)
    except ArgumentError as error:
        raise section.fault(key, str(error)) from None


def read_role(section: Section, scope: Scope) -> Role:
    section.allow(("name", "bots", "when", "prefer"))
    when, prefer = section.expression("when", scope, "true"), section.expression("prefer", scope, "0")
    return Role(section.text("name"), round(section.number("bots", scope.constants, 1, 0, 200)), when, prefer)


def read_position(name: str, section: Section, scope: Scope) -> PositionQuery:
    section.allow(_QUERY_KEYS)
    constants, places = scope.constants, [*scope.names.places, *TARGETS]
    weights, least = section.child("weights"), section.child("require")
    for terms in (weights, least):
        terms.allow(TERMS, "term")
        for term in terms.values:
            for key in {SUBJECTS.get(term), "preferred_range" if term == "range" else None} - {None}:
                if key not in section.values:
                    raise terms.fault(term, f"the term '{term}' needs the query's {key}. Add a line {key} = ...")
    if not weights.values:
        raise section.fault(None, "it has no weights. Add a line such as weights = { hidden = 1, near = 0.5 }.")
    return PositionQuery(
        name,
        _where(section, "around", places, "a target to search around", "here"),
        section.number("within", constants, 12, 0, 200),
        section.word("enemy", ENEMY_TARGETS, "an enemy") if "enemy" in section else None,
        section.number("preferred_range", constants, 0, 0),
        _where(section, "place", places, "a target") if "place" in section else None,
        section.number("place_radius", constants, 0, 0) if "place_radius" in section else None,
        section.number("keep", constants, 1, 0, 3600),
        section.number("inertia", constants, 0, 0),
        section.number("unseen", constants, 0, 0, 100) if "unseen" in section else None,
        section.flag("squad"),
        tuple(weights.number(term, constants, 0) for term in TERMS),
        tuple(least.number(term, constants, 0, 0, 1) for term in TERMS),
    )


def read_tactics(section: Section, constants: Constants) -> dict[str, float]:
    section.allow(TACTICS, "consideration")
    return {key: section.number(key, constants, 0, 0, 0.5 if key == "allies" else 1000) for key in section.values}


def in_effect(tactics: Mapping[str, float]) -> tuple[tuple[str, float], ...]:
    """All of them, or none if no cost has a weight."""
    return tuple(tactics.items()) if any(tactics.get(cost) for cost in CONSIDERATIONS) else ()


def read_footwork(section: Section, scope: Scope, inherited: FootworkWeights) -> FootworkWeights:
    """A team's or a rule's: false for none, and true or some weights to go on from those inherited."""
    given = section.values.get("footwork", inherited is not None)
    if given is False:
        return None
    weights = inherited or tuple(DEFAULT_FOOTWORK.values())
    if given is True:
        return weights
    if not isinstance(given, dict):
        raise section.fault("footwork", "footwork must be true, false, or a table of weights such as { hidden = 1 }.")
    terms = section.child("footwork", section.label or "footwork")
    terms.allow(STEP_TERMS, "term of footwork")
    return tuple(terms.number(term, scope.constants, old) for term, old in zip(STEP_TERMS, weights, strict=True))


def read_stance(section: Section, scope: Scope) -> Stance:
    section.allow(("name", "when", *STEP_TERMS))
    weights = (section.number(term, scope.constants, 0) if term in section else math.nan for term in STEP_TERMS)
    return Stance(section.expression("when", scope, "true"), tuple(weights))


def read_face(section: Section, scope: Scope, inherited: Where | None) -> Where | None:
    """A team's or a rule's. False leaves it to the behaviour."""
    if "face" not in section or section.values["face"] is False:
        return None if "face" in section else inherited
    return _where(section, "face", [*scope.names.places, *TARGETS, "threat"], "something to face")


FALLBACK = read_rule(
    Section({"name": "(no rule applies)", "behaviour": "camp", "target": "here"}, TomlFile("", "")),
    Scope({}),
    None,
    None,
)
