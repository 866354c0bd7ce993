"""This module reads the tables whose keys add up over a team's files: [belief], [look_ahead] and [game]."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fieldcraft.brain.decision.look_ahead import OUTCOMES, LookAhead
from fieldcraft.brain.rule_files.inheritance import check_name
from fieldcraft.brain.rule_files.sections import GameNames, Scope, Section
from fieldcraft.brain.settings import TICK_SECONDS

DEFAULT_GUESSES = 24
MOST_GUESSES = 4096
_MOST_BUDGET = 100_000
_USUAL_WEIGHTS = {"health": 1.0, "kills": 0.5, "points": 0.2, "flag": 2.0, "win": 5.0}


@dataclass(frozen=True)
class BeliefSettings:
    guesses: int = 0  # for each unseen enemy; 0 for a team that keeps no belief
    purpose: float = 0.8  # the share of them that make for the objective


def _latest(sections: Sequence[Section], key: str) -> Section:
    """The section that has the last word on a key."""
    return next((section for section in reversed(sections) if key in section), sections[-1])


def read_belief(sections: Sequence[Section], constants: Mapping[str, float], is_needed: bool) -> BeliefSettings:
    for section in sections:
        section.allow(("guesses", "purpose"))
    guesses = _latest(sections, "guesses").number("guesses", constants, DEFAULT_GUESSES * is_needed, 0, MOST_GUESSES)
    purpose = _latest(sections, "purpose").number("purpose", constants, BeliefSettings.purpose, 0, 1)
    return BeliefSettings(round(guesses), purpose)


def read_look_ahead(sections: Sequence[Section], plans: Mapping[str, Section], scope: Scope) -> LookAhead:
    weights = dict(_USUAL_WEIGHTS)
    for section in sections:
        section.allow(("when", "every", "horizon", "budget", "weights"))
        if section.values and len(plans) < 2:
            raise section.fault(None, "there is nothing to choose among. Add two or more plans, each under [[plan]].")
        given = section.child("weights")
        given.allow(OUTCOMES, "outcome")
        weights |= {outcome: given.number(outcome, scope.constants, 0) for outcome in given.values}
    for plan in plans.values():
        plan.allow(("name", "bias"))

    def number(key: str, default: float, least: float, most: float) -> float:
        return _latest(sections, key).number(key, scope.constants, default, least, most)

    horizon = number("horizon", 3, TICK_SECONDS, 600)
    needed = len(plans) * round(horizon / TICK_SECONDS)
    budget = math.floor(number("budget", min(needed, _MOST_BUDGET), 0, _MOST_BUDGET))
    if 0 < budget < needed:
        raise _latest(sections, "budget").fault(
            "budget",
            f"a budget of {budget} ticks cannot play {len(plans)} plans for {horizon:g} s each. Raise it to {needed}, "
            "or shorten the horizon; 0 keeps to the first plan.",
        )
    return LookAhead(
        tuple(plans),
        tuple(plan.number("bias", scope.constants, 0) for plan in plans.values()),
        _latest(sections, "when").expression("when", scope, "true"),
        number("every", 1, TICK_SECONDS, 3600),
        horizon,
        budget,
        tuple(weights.values()),
    )


def read_names(sections: Sequence[Section], given: GameNames) -> GameNames:
    """Those that the game gives, and then those that the files say a game may give."""
    names = {key: list(values) for key, values in vars(given).items()}
    for section in sections:
        section.allow(names)
        for key, known in names.items():
            for name in section.texts(key, 'names, such as ["vault"]'):
                check_name(section, key, name)
                known.append(name)
    return GameNames(**{key: tuple(dict.fromkeys(known)) for key, known in names.items()})
