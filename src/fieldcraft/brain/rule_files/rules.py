"""The parts of a team file, each checked: rules, roles, position queries and tactics."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fieldcraft.brain.decision.conditions import Instruction
from fieldcraft.brain.rule_files.sections import Section
from fieldcraft.brain.vocabulary import ALLY_TARGETS, BEHAVIOURS, ENEMY_TARGETS, TACTICS, TARGETS
from fieldcraft.core.checks import as_point
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK, STEP_TERMS
from fieldcraft.tactics.positioning.query import TERMS
from fieldcraft.tactics.routing.costs import CONSIDERATIONS

_TARGETS_OF = {"attack": ENEMY_TARGETS, "sneak": ENEMY_TARGETS, "defend": ALLY_TARGETS}
_MAY_SHOOT = ("defend", "flee", "camp")
_NEEDS = {"line_of_fire": "enemy", "range": "enemy", "flank": "enemy", "overlooks": "place", "near_place": "place"}

Constants = Mapping[str, float]
FootworkWeights = tuple[float, ...] | None  # a weight for each term of footwork, if there is any footwork


@dataclass(frozen=True)
class Rule:
    name: str
    when: str
    code: tuple[Instruction, ...]
    behaviour: str
    target: str | tuple[float, float]  # a word, the name of a position query, or a point
    shoot: str | None
    footwork: FootworkWeights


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
    around: str
    within: float
    enemy: str | None
    range: float
    place: str | None
    keep: float
    weights: tuple[float, ...]
    least: tuple[float, ...]


def read_rule(section: Section, constants: Constants, positions: Collection[str], footwork: FootworkWeights) -> Rule:
    section.allow(("name", "when", "behaviour", "target", "shoot", "footwork", "before", "after"))
    code = section.expression("when", constants, "true")
    behaviour = section.word("behaviour", BEHAVIOURS, "a behaviour")
    target: str | tuple[float, float]
    if isinstance(section.values.get("target"), list) and behaviour not in _TARGETS_OF:
        try:
            target = as_point(section.values["target"], "the target")
        except ArgumentError as error:
            raise section.fault("target", str(error)) from None
    else:
        target = section.word("target", _TARGETS_OF.get(behaviour, [*positions, *TARGETS]), f"a target for {behaviour}")
    if "shoot" in section and behaviour not in _MAY_SHOOT:
        raise section.fault("shoot", f"only {', '.join(_MAY_SHOOT)} take an enemy to shoot. Remove the line.")
    shoot = section.word("shoot", ENEMY_TARGETS, "an enemy to shoot") if "shoot" in section else None
    when = " ".join(str(section.values.get("when", "true")).split())
    return Rule(section.text("name"), when, code, behaviour, target, shoot, read_footwork(section, constants, footwork))


def read_role(section: Section, constants: Constants) -> Role:
    section.allow(("name", "bots", "when", "prefer"))
    when, prefer = section.expression("when", constants, "true"), section.expression("prefer", constants, "0")
    return Role(section.text("name"), round(section.number("bots", constants, 1, 0, 200)), when, prefer)


def read_position(name: str, section: Section, constants: Constants) -> PositionQuery:
    section.allow(("around", "within", "enemy", "preferred_range", "place", "keep", "weights", "require"))
    weights, least = section.child("weights"), section.child("require")
    for terms in (weights, least):
        terms.allow(TERMS, "term")
        for term in terms.values:
            for key in {_NEEDS.get(term), "preferred_range" if term == "range" else None} - {None}:
                if key not in section.values:
                    raise terms.fault(term, f"the term '{term}' needs the query's {key}. Add a line {key} = ...")
    if not weights.values:
        raise section.fault(None, "it has no weights. Add a line such as weights = { hidden = 1, near = 0.5 }.")
    return PositionQuery(
        name,
        section.word("around", TARGETS, "a target to search around", "here"),
        section.number("within", constants, 12, 0, 200),
        section.word("enemy", ENEMY_TARGETS, "an enemy") if "enemy" in section else None,
        section.number("preferred_range", constants, 0, 0),
        section.word("place", TARGETS, "a target") if "place" in section else None,
        section.number("keep", constants, 1, 0, 3600),
        tuple(weights.number(term, constants, 0) for term in TERMS),
        tuple(least.number(term, constants, 0, 0, 1) for term in TERMS),
    )


def read_tactics(section: Section, constants: Constants) -> dict[str, float]:
    section.allow(TACTICS, "consideration")
    return {key: section.number(key, constants, 0, 0, 0.5 if key == "allies" else 1000) for key in section.values}


def in_effect(tactics: Mapping[str, float]) -> tuple[tuple[str, float], ...]:
    """All of them, or none if no cost has a weight."""
    return tuple(tactics.items()) if any(tactics.get(cost) for cost in CONSIDERATIONS) else ()


def read_footwork(section: Section, constants: Constants, inherited: FootworkWeights) -> FootworkWeights:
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
    return tuple(terms.number(term, constants, weight) for term, weight in zip(STEP_TERMS, weights, strict=True))


FALLBACK = read_rule(
    Section({"name": "(no rule applies)", "behaviour": "camp", "target": "here"}, TomlFile("", "")), {}, (), None
)
