"""`fieldcraft team` writes a starter team, or checks a team."""

import json
import os
from pathlib import Path
from string import Template
from typing import Annotated, Any

import typer

from fieldcraft.cli.output import JsonFlag, report
from fieldcraft.core.errors import ArgumentError, FileError, TeamError, suggest
from fieldcraft.core.files import read_text, write_atomically
from fieldcraft.core.system import shell_word

team = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Write a starter team, or check one.")

_STARTERS = {".toml": "rules.toml.txt", ".py": "python.py.txt"}
_ALWAYS_THERE = ("base", "enemy_base", "here")
_TRIAL_SECONDS = 120


@team.command()
def new(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .toml rule file, or a .py.")] = Path("my-team.toml"),
    model: Annotated[
        str | None, typer.Option("--from", metavar="TEAM", help="Copy this bundled team's file, to read or to change.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a commented team to start from."""
    if not file.suffix and file.name:
        file = file.with_suffix(".toml")
    if file.suffix.lower() not in _STARTERS:
        raise ArgumentError(f"{file}: a team's file ends in .toml or .py.")
    if os.path.lexists(file):
        raise FileError(f"{file}: there is already such a file. Choose another name.")
    name = "".join(filter(str.isprintable, file.stem))
    quoted = shell_word("".join(c for c in file.as_posix() if c.isprintable() and c not in '"\\'))
    if model is None:
        starter = Path(__file__).with_name("starters") / _STARTERS[file.suffix.lower()]
        text = Template(read_text(starter)).substitute(name=json.dumps(name, ensure_ascii=False), file=quoted)
    elif file.suffix.lower() == ".toml":
        text = _copy_of(model, name)
    else:
        raise ArgumentError(f"{file}: the bundled teams are rule files, so with --from the name must end in .toml.")
    write_atomically(file, text)
    report(as_json, {"file": str(file), "name": name}, f"Wrote {file}. Watch it with: fieldcraft play --red {quoted}")


def _copy_of(model: str, name: str) -> str:
    import tomlkit

    from fieldcraft.brain.rule_files.team import bundled_teams, load_team

    if model not in bundled_teams():
        raise ArgumentError(f"--from: there is no bundled team '{model}'. {suggest(model, bundled_teams())}")
    document = tomlkit.parse(load_team(model).sources[0].text)
    document["name"] = name
    return tomlkit.dumps(document)


@team.command()
def check(
    source: Annotated[str, typer.Argument(metavar="TEAM", help="A bundled name, a .toml file, or file.py:Class.")],
    as_json: JsonFlag = False,
) -> None:
    """Check that a team loads. A Python team also plays two short matches."""
    from fieldcraft.brain.python.files import split_spec

    facts, lines = _check_python(source) if split_spec(source) else _check_rules(source)
    report(as_json, facts, "\n".join(lines))


def _check_rules(source: str) -> tuple[dict[str, Any], list[str]]:
    from fieldcraft.brain.python.files import printable
    from fieldcraft.brain.rule_files.team import load_team

    loaded = load_team(source)
    rules, warnings = loaded.rules[:-1], []
    for k, rule in enumerate(rules[:-1]):
        if rule.when.strip().lower() == "true" and (rule.target in _ALWAYS_THERE or isinstance(rule.target, tuple)):
            warnings = [
                f"'{late.name}' is never reached, since '{rule.name}' always applies." for late in rules[k + 1 :]
            ]
            break
    facts = {
        "name": loaded.name,
        "kind": "rules",
        "extends": [file.name for file in loaded.sources[1:]],
        "rules": [rule.name for rule in rules],
        "parameters": {name: vars(parameter) for name, parameter in loaded.parameters.items()},
        "warnings": warnings,
    }
    lines = [f"{source}: '{loaded.name}' is a valid team. Its rules, in order:"]
    for k, rule in enumerate(rules, 1):
        lines.append(
            f"  {k:2}. {rule.name}: {rule.behaviour} {rule.target}" + f", shoot {rule.shoot}" * bool(rule.shoot)
        )
        if rule.when != "true":
            lines.append(f"      when {' '.join(rule.when.split())}")
    lines += ["Its parameters:"] * bool(loaded.parameters)
    lines += [f"  {name} = {p.value:g} (from {p.low:g} to {p.high:g})" for name, p in loaded.parameters.items()]
    return facts, [*map(printable, lines + [f"warning: {warning}" for warning in warnings])]


def _check_python(source: str) -> tuple[dict[str, Any], list[str]]:
    from fieldcraft.brain.settings import Settings
    from fieldcraft.lab.running.jobs import MatchJob, PackedLevel
    from fieldcraft.lab.running.runner import open_runner, play_all
    from fieldcraft.lab.tournament.entries import gather_entries
    from fieldcraft.levels.load import load_level

    own, rival = (entry.entrant for entry in gather_entries([source, "rookie"]))
    level, settings = PackedLevel.of(load_level("keep")), Settings(time_limit=_TRIAL_SECONDS)
    with open_runner(1) as runner:
        outcomes = play_all(
            runner, [MatchJob(own, rival, level, settings, 0), MatchJob(rival, own, level, settings, 0)]
        )
    for side, outcome in enumerate(outcomes):
        if fault := outcome.faults[side]:
            raise TeamError(fault)
    line = f"{source}: '{own.name}' is a valid team. It played rookie from both sides without a fault."
    return {"name": own.name, "kind": "python", "warnings": []}, [line]
