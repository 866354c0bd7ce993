"""`fieldcraft list` shows the bundled levels and teams, the settings, and the words of the rule language."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from fieldcraft.cli.output import JsonFlag, report
from fieldcraft.core.errors import ArgumentError, suggest

Listing = tuple[dict[str, Any], str]


def list_things(
    topic: Annotated[
        str | None, typer.Argument(metavar="[WHAT]", help="levels, teams, settings or variables. Default: all.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the bundled levels and teams, the settings, or the words that rules may use."""
    if topic is not None and topic.lower() not in _TOPICS:
        raise ArgumentError(f"There is no list of '{topic}'. {suggest(topic, _TOPICS)}")
    listings = [_TOPICS[name]() for name in (_TOPICS if topic is None else [topic.lower()])]
    facts = {key: value for listed, _ in listings for key, value in listed.items()}
    report(as_json, facts, "\n\n".join(text for _, text in listings))


def _glossary(**sections: Mapping[str, str]) -> Listing:
    from fieldcraft.lab.tables import text_table

    texts = (
        f"{title.capitalize()}\n{textwrap.indent(text_table(('', ''), meanings.items(), left=2), '  ')}"
        for title, meanings in sections.items()
    )
    return {title: dict(meanings) for title, meanings in sections.items()}, "\n\n".join(texts)


def _levels() -> Listing:
    from fieldcraft.levels.generation.bundled import BUNDLED_SCENES
    from fieldcraft.levels.load import bundled_levels

    facts, text = _glossary(levels=bundled_levels(), scenes=BUNDLED_SCENES)
    return facts, f"{text}\nA level can also be a file, or random:SEED[:indoor|outdoor][:WxH]."


def _teams() -> Listing:
    from fieldcraft.brain.rule_files.team import bundled_teams, load_team

    return _glossary(teams={name: load_team(name).description for name in bundled_teams()})


def _settings() -> Listing:
    from fieldcraft.brain.settings import FIELDS

    facts, lines = {}, {}
    for name, entry in FIELDS.items():
        about = entry.metadata
        allowed = {key: about[key] for key in ("limits", "choices") if key in about}
        facts[name] = {"default": entry.default, "unit": about["unit"], "meaning": about["meaning"], **allowed}
        default = f"{entry.default:g}" if isinstance(entry.default, float) else str(entry.default).lower()
        if "limits" in about:
            span = " [{:,} to {:,}]".format(*(int(n) if n == int(n) else n for n in about["limits"]))
        else:
            span = f" [{', '.join(map(str, about['choices'])).lower()}]" if "choices" in about else ""
        lines[f"{name} = {default} {'' if entry.default is None else about['unit']}"] = about["meaning"] + span
    return {"settings": facts}, _glossary(settings=lines)[1]


def _variables() -> Listing:
    from fieldcraft.brain.vocabulary import BEHAVIOURS, TACTICS, TARGETS, VARIABLES
    from fieldcraft.tactics.positioning.footwork import STEP_TERMS
    from fieldcraft.tactics.positioning.terms import TERMS

    facts, text = _glossary(variables=VARIABLES, targets=TARGETS, terms=TERMS, tactics=TACTICS, footwork=STEP_TERMS)
    return facts | {"behaviours": BEHAVIOURS}, f"{text}\n\nBehaviours\n  {', '.join(BEHAVIOURS)}"


_TOPICS: dict[str, Callable[[], Listing]] = {
    "levels": _levels,
    "teams": _teams,
    "settings": _settings,
    "variables": _variables,
}
