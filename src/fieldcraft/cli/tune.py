"""`fieldcraft tune` searches a team's parameters, or the flocking weights, by CMA-ES."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldcraft.cli.level_options import LevelLoader, with_level_options
from fieldcraft.cli.options import MAX_SEEDS, ClusterOption, SetOption, SettingsOption, WorkersOption
from fieldcraft.cli.output import JsonFlag, check_output, report
from fieldcraft.core.errors import ArgumentError, TeamError
from fieldcraft.core.files import write_atomically

if TYPE_CHECKING:
    from fieldcraft.lab.tuning.search import Objective, Validation


def _many(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=f"{text} Repeat it for more.")


def _count(least: int, most: int, text: str) -> object:
    return typer.Option(metavar="N", min=least, max=most, help=text)


@with_level_options
def tune(
    load: LevelLoader,
    team: Annotated[str | None, typer.Argument(metavar="TEAM", help="A bundled name or a .toml file.")] = None,
    flocking: Annotated[bool, typer.Option("--flocking", help="Tune the flocking weights, not a team.")] = False,
    against: Annotated[
        list[str] | None, _many("--against", "TEAM", "An opponent, or a folder of them; by default regular.")
    ] = None,
    names: Annotated[list[str] | None, _many("--parameter", "NAME", "A parameter to tune; by default all.")] = None,
    levels: Annotated[list[str] | None, _many("--level", "LEVEL", "A level to train on.")] = None,
    test_levels: Annotated[list[str] | None, _many("--test-level", "LEVEL", "A level to test the gain on.")] = None,
    generations: Annotated[int, _count(1, 10**5, "Steps of the search.")] = 20,
    population: Annotated[int | None, _count(4, 10**4, "Candidates in a generation. Default: 12 or more.")] = None,
    seeds: Annotated[int, _count(1, MAX_SEEDS, "New seeds for each level in each generation.")] = 3,
    test_seeds: Annotated[int, _count(2, MAX_SEEDS, "Seeds for each test level.")] = 40,
    assignments: SetOption = None,
    settings: SettingsOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write. Default: NAME-tuned.toml.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Search for better parameters, write them to a new file, and measure the gain. Run again, it resumes."""
    if (team is None) != flocking or (flocking and (against or names or cluster)):
        raise ArgumentError("Give either a TEAM, or --flocking without --against, --parameter and --cluster.")

    from fieldcraft.brain.python.files import split_spec
    from fieldcraft.brain.rule_files.team import load_team
    from fieldcraft.brain.settings import gather_settings, parse_assignments
    from fieldcraft.core.extras import require
    from fieldcraft.lab.running.runner import open_runner
    from fieldcraft.lab.tournament.entries import gather_entries
    from fieldcraft.lab.tuning.flocking_objective import FlockingObjective
    from fieldcraft.lab.tuning.search import TEST_LEVELS, TRAINING_LEVELS, TrainingPlan, search
    from fieldcraft.lab.tuning.team_objective import TeamObjective
    from fieldcraft.levels.load import load_level

    require("cmaes", "lab", "Tuning")
    if split_spec(team):
        raise TeamError(f"{team}: only a rule file has named parameters to tune. Give a .toml file.")
    rules = None if team is None else load_team(team)
    opponents = gather_entries(against or ["regular"])
    out = out or Path(f"{Path(team or 'flocking').stem}-tuned.toml")
    files = [*(rules.sources if rules else ()), *(file for entry in opponents for file in entry.entrant.sources)]
    check_output(out, settings, *(levels or ()), *(test_levels or ()), *(file.name for file in files))
    chosen = gather_settings(settings, parse_assignments(assignments or ()))
    training = [*map(load, levels)] if levels else [*map(load_level, TRAINING_LEVELS)]
    testing = [*map(load, test_levels)] if test_levels else [*map(load_level, TEST_LEVELS)]
    plan = TrainingPlan(training, testing, chosen, seeds, test_seeds)

    with open_runner(workers, cluster) as runner:
        objective: Objective = (
            FlockingObjective(plan) if rules is None else TeamObjective(rules, names or (), opponents, plan, runner)
        )
        warnings = objective.warnings()
        for warning in warnings:
            print(f"warning: {warning}", file=sys.stderr)
        values, resumed = search(objective, generations, population, chosen.seed, f"{out}.progress.json")
        write_atomically(out, objective.text(values, out))
        validation = objective.test(values)
    facts = {
        "file": str(out),
        "objective": objective.statement,
        "generations": generations,
        "resumed": resumed,
        "parameters": {name: {"before": objective.space[name].start, "after": values[name]} for name in values},
        "test_levels": [level.name for level in testing],
        "samples": validation.samples,
        **{key: getattr(validation, key).value for key in ("before", "after", "gain")},
        "gain_interval": validation.gain[1:],
        "gain_interval_over_levels": validation.gain_over_levels and validation.gain_over_levels[1:],
        "warnings": warnings,
        "parts": {name: {"before": before, "after": after} for name, (before, after) in validation.parts.items()},
    }
    text = _text(objective, values, validation, ", ".join(level.name for level in testing))
    report(as_json, facts, "\n".join([text, *warnings, f"Wrote {out}."]))


def _text(objective: "Objective", values: dict[str, float], validation: "Validation", levels: str) -> str:
    from fieldcraft.lab.tables import text_table

    changes = [(name, f"{span.start:g}", f"{values[name]:g}") for name, span in objective.space.items()]
    results = [(name, f"{before:.3f}", f"{after:.3f}") for name, (before, after) in validation.parts.items()]
    results.append(("objective", validation.before.text(".3f"), validation.after.text(".3f")))
    finding = "better" if validation.gain.low > 0 else "WORSE" if validation.gain.high < 0 else "not shown to be better"
    verdict = f"Gain: {validation.gain.text('+.3f')}. On these levels the new values are {finding}."
    if wider := validation.gain_over_levels:
        verdict += f"\nOver the choice of levels, the interval is {wider.low:+.3f} to {wider.high:+.3f}."
    return "\n\n".join(
        [
            text_table(("Parameter", "Before", "After"), changes),
            f"Objective: {objective.statement}.\n"
            f"Tested in {validation.samples} trials each, with new seeds, on {levels}.",
            text_table(("With 95% intervals", "Before", "After"), results),
            verdict,
        ]
    )
