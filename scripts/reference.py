"""A hook for MkDocs that fills each `<!-- generated: NAME -->` in the manual with tables made from the source."""

import html
import re
from collections.abc import Mapping
from importlib import import_module
from operator import attrgetter

import griffe
import typer

import fieldcraft as fc
from fieldcraft.brain import vocabulary
from fieldcraft.brain.rule_files.team import bundled_teams, load_team
from fieldcraft.brain.settings import FIELDS
from fieldcraft.cli.main import app
from fieldcraft.tactics.footwork import USUAL_WEIGHTS
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK, STEP_TERMS
from fieldcraft.tactics.positioning.terms import TERMS
from fieldcraft.tactics.tactics import DEFAULT_WEIGHTS


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def sentence(text):
    text = html.escape(" ".join(text.split()), quote=False).replace("|", "&#124;")
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def value(number):
    return f"{number:,.10g}" if isinstance(number, float) else str(number).lower()


def glossary(heading, meanings, opening=""):
    return table([heading, "Meaning"], ([f"`{name}`", sentence(opening + text)] for name, text in meanings.items()))


def settings():
    rows = []
    for name, entry in FIELDS.items():
        about, default = entry.metadata, entry.default
        allowed = ", ".join(f"`{value(choice)}`" for choice in about.get("choices", ()))
        allowed = allowed or " to ".join(
            f"{limit:,.12g}" if limit < 1e12 else f"{limit:.1e}" for limit in about.get("limits", ())
        )
        shown = f"{default:g}" if isinstance(default, float) else value(default)
        rows.append(
            [f"`{name}`", f"{shown} {about['unit'] * (default is not None)}", allowed, sentence(about["meaning"])]
        )
    return table(["Setting", "Default", "Allowed", "Meaning"], rows)


def option_row(option):
    words = " ".join(filter(None, [", ".join(option.opts) * option.opts[0].startswith("-"), option.metavar]))
    has_default = option.default is not None and option.default is not False
    default = f" The default is `{value(option.default)}`." if has_default else ""
    return [f"`{words or option.name.upper()}`", sentence(option.help or "") + default]


def commands(group=None, words="fieldcraft"):
    """A section for each command. Those that read a level share its options, which get one section at the end."""
    sections, shared = [], {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            sections.append(commands(command, f"{words} {name}"))
            continue
        rows, note = [option_row(option) for option in command.params if not option.hidden], ""
        if (first := next((k for k, row in enumerate(rows) if row[0].startswith("`--scale")), None)) is not None:
            last = next(k for k, row in enumerate(rows) if row[0] == "`--explain`")
            shared |= dict(rows[first : last + 1])
            rows, note = (
                rows[:first] + rows[last + 1 :],
                " It also takes the [options for levels](#options-for-levels).",
            )
        sections.append(f"## {words} {name}\n\n{sentence(command.help)}{note}\n\n{table(['Option', 'Meaning'], rows)}")
    if shared:
        sections.append(f"## Options for levels\n\n{table(['Option', 'Meaning'], shared.items())}")
    return "\n\n".join(sections)


def footwork():
    rows = (
        [f"`{name}`", value(DEFAULT_FOOTWORK[name]), value(USUAL_WEIGHTS[name]), sentence(f"it {meaning}")]
        for name, meaning in STEP_TERMS.items()
    )
    return table(["Term", "In a rule file", "In `Footwork`", "Meaning"], rows)


def tactics():
    in_files = dict.fromkeys(DEFAULT_WEIGHTS, 0) | vocabulary.DEFAULT_APPETITES
    rows = (
        [f"`{name}`", value(in_files[name]), value(DEFAULT_WEIGHTS.get(name, "")), sentence(meaning)]
        for name, meaning in vocabulary.TACTICS.items()
    )
    return table(["Weight", "In a rule file", "In `Tactics`", "Meaning"], rows)


def targets():
    kinds = {"Enemy": vocabulary.ENEMY_TARGETS, "Ally": vocabulary.ALLY_TARGETS, "Place": vocabulary.PLACE_TARGETS}
    return "\n\n".join(glossary(kind, meanings) for kind, meanings in kinds.items())


def variables():
    return glossary("Variable", {name: text for name, text in vocabulary.VARIABLES.items() if name[:3] != "on_"})


TABLES = {
    "commands": commands,
    "footwork": footwork,
    "settings": settings,
    "tactics": tactics,
    "targets": targets,
    "teams": lambda: glossary("Team", {name: load_team(name).description for name in bundled_teams()}),
    "terms": lambda: glossary("Term", TERMS, "the spot "),
    "triggers": lambda: glossary("Trigger", vocabulary.TRIGGERS),
    "variables": variables,
}


class SharedLines(griffe.Extension):
    """Keeps `a, b: text` under Attributes from being read as the name `a,` with the type `b`."""

    def on_class_instance(self, *, cls, **_):
        if cls.docstring:
            names = re.compile(r"^ +\w+(, \w+)+:", re.MULTILINE)
            cls.docstring.value = names.sub(lambda found: found[0].replace(", ", ",\xa0"), cls.docstring.value)


class PlainDefaults(griffe.Extension):
    """Shows a default by its value where the source gives it by the name of a constant."""

    def on_function_instance(self, *, func, **_):
        is_exported = (func.parent if func.parent.is_class else func).name in fc.__all__
        for parameter in func.parameters:
            if is_exported and re.fullmatch(r"(\w+\.)?[A-Z_]+", name := str(parameter.default)):
                found = attrgetter(name)(import_module(func.module.path))
                parameter.default = repr(dict(found) if isinstance(found, Mapping) else found)


def on_page_markdown(markdown, **_):
    return re.sub(r"<!-- generated: (\w+) -->", lambda found: TABLES[found[1]](), markdown)
