"""`fieldcraft path` finds one route, or checks every query of a scenario file."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldcraft.cli.level_options import LevelArgument, LevelLoader, with_level_options
from fieldcraft.cli.output import JsonFlag, check_output, report
from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.core.errors import ArgumentError, suggest

if TYPE_CHECKING:
    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.paths.route import Route, Routes
    from fieldcraft.paths.scenario import Scenario

_ROUTE, _START, _GOAL = "#d6453d", "#2f9e6b", "#2f6fd0"
_PLANNERS = "shortest, field, edges, edges-dijkstra, grid or grid-4. Default: field on terrain, else shortest."
_LINKS = "The kinds of link that the agent may take, as in jump,drop; or none. Default: all."
_MOST_DRAWN = 200


@with_level_options
def path(
    load: LevelLoader,
    level: LevelArgument,
    start: Annotated[str | None, typer.Option("--from", metavar="X,Y", help="The start; X,Y,Z on a scene.")] = None,
    goal: Annotated[str | None, typer.Option("--to", metavar="X,Y", help="Where it ends.")] = None,
    scen: Annotated[Path | None, typer.Option(metavar="FILE", help="Check a .scen file's answers instead.")] = None,
    radius: Annotated[float, typer.Option(metavar="R", help="The agent's radius, in the level's units.")] = 0.0,
    planner: Annotated[str | None, typer.Option(metavar="NAME", help=_PLANNERS)] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Go as near as possible to a goal out of reach.")] = False,
    snap: Annotated[bool, typer.Option("--snap", help="Move the ends to where the agent can stand.")] = False,
    link_kinds: Annotated[str | None, typer.Option(metavar="KINDS", help=_LINKS)] = None,
    bake: Annotated[bool, typer.Option("--bake", help="Index the level first, for quicker shortest paths.")] = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the routes, as .png or .svg.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find a path across a level, or check a scenario's answers."""
    if (start is None) != (goal is None) or (start is None) == (scen is None):
        raise ArgumentError("Give either --from X,Y and --to X,Y, or --scen FILE.")
    ends = [] if start is None or goal is None else [_point(start, "--from"), _point(goal, "--to")]
    check_output(picture, level, scen)

    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.paths.scenario import read_scenario

    scenario = None if scen is None else read_scenario(scen)
    kinds = None if link_kinds is None else [kind.strip() for kind in link_kinds.split(",")]
    nav = Navigator(load(level), radius, link_kinds=kinds)
    _check_against(nav, ends, kinds or [])
    if bake:
        nav.bake()
    options: dict[str, Any] = {"planner": planner, "partial": partial, "snap": snap}
    routes: Sequence[Route]
    if scenario is None:
        routes = [nav.path(*ends, **options)]
        facts, text = _describe(nav, routes[0], ends)
    else:
        nav.paths(scenario.starts[:1], scenario.goals[:1], **options)  # compiling is no part of the time
        began = time.perf_counter()
        routes = nav.paths(scenario.starts, scenario.goals, threads=1, **options)
        facts, text = _summarise(scenario, routes, time.perf_counter() - began)
    if picture is not None:
        _draw(nav, routes, ends, picture)
        text += f"\nDrew {picture}."
    report(as_json, facts, text)


def _point(text: str, flag: str) -> tuple[float, ...]:
    try:
        point = tuple(float(word) for word in text.strip("()[] ").split(","))
    except ValueError:
        point = ()
    if len(point) not in (2, 3) or not all(abs(value) <= MAX_COORDINATE for value in point):
        raise ArgumentError(
            f"{flag} must be two finite numbers with a comma between, as in 3,4.5, or three on a scene, not '{text}'."
        )
    return point


def _check_against(nav: "Navigator", ends: list[tuple[float, ...]], kinds: list[str]) -> None:
    name, width = nav.level.name, nav._space.width
    if not ends and width > 2:
        raise ArgumentError(f"--scen needs a flat level, and {name} is a scene.")
    for flag, point in zip(("--from", "--to"), ends, strict=False):
        if len(point) != width:
            need = (
                "three finite numbers, X,Y,Z, on the scene"
                if width > 2
                else "two finite numbers, X,Y, on the flat level"
            )
            raise ArgumentError(f"{flag} must be {need} {name}.")
    known = sorted({link.kind for link in nav._agent_type.links.own})
    for kind in kinds:
        if kind not in (*known, "none"):
            raise ArgumentError(
                f"--link-kinds: {name} has no link of the kind '{kind}'. {suggest(kind, [*known, 'none'])}"
            )


def _describe(nav: "Navigator", route: "Route", ends: Sequence[Sequence[float]]) -> tuple[dict[str, object], str]:
    from fieldcraft.paths.route import route_facts

    facts, length, cost = route_facts(route), route.length, route.cost
    if route.status == "outside":
        names = [name for name, end in zip(("start", "goal"), ends, strict=True) if not nav.reachable(end, end)]
        where = " or at the ".join(names or ("start", "goal"))
        return facts, f"outside: The agent cannot stand at the {where}. --snap moves an end to where it can."
    if not route:
        return facts, "unreachable: No way leads from the start to the goal. --partial goes as near as it can."
    lines = [",".join(f"{value:.12g}" for value in point) for point in route.points]
    for leg in route.links:
        lines[leg.index + 1] += f"  by {leg.kind} {leg.name}".rstrip()
    return facts, "\n".join([f"{route.status}: length {length:.6f}, cost {cost:.6f}", *lines])


def _summarise(scenario: "Scenario", routes: "Routes", seconds: float) -> tuple[dict[str, object], str]:
    is_complete = routes.statuses == "complete"
    complete, count = int(is_complete.sum()), len(routes)
    matched = int((is_complete & (abs(routes.costs - scenario.answers) <= scenario.slack)).sum())
    has_ratio = is_complete & (scenario.answers > 0)
    ratios = [ratio for ratio in (routes.costs[has_ratio] / scenario.answers[has_ratio]).tolist() if ratio < math.inf]
    least, mean, worst = (min(ratios), sum(ratios) / len(ratios), max(ratios)) if ratios else (None, None, None)
    facts: dict[str, object] = {"queries": count, "complete": complete, "matched": matched}
    facts |= {"least_ratio": least, "mean_ratio": mean, "worst_ratio": worst, "seconds": seconds}
    lines = [f"{count} queries: {complete} complete, {matched} match the file's answer"]
    if ratios:
        lines.append(f"cost / answer: least {least:.6f}, mean {mean:.6f}, worst {worst:.6f}")
    return facts, "\n".join([*lines, f"{seconds / count * 1e6:.1f} µs a query, on one thread"])


def _draw(nav: "Navigator", routes: "Sequence[Route]", ends: list[tuple[float, ...]], file: Path) -> None:
    from fieldcraft.levels.picture import draw_level
    from fieldcraft.paths.picture import routes_on_scene, walks_of
    from fieldcraft.scenes.scene import Scene

    if isinstance(nav.level, Scene):
        routes_on_scene(nav.level, routes, ends).save(file)
        return
    picture = draw_level(nav.level, markers=False)
    if nav.radius:
        picture.polygon(nav._nav_data().region, None, "#00000040")
    drawn = walks_of(routes[:: math.ceil(len(routes) / _MOST_DRAWN)])
    picture.lines(drawn, *((_ROUTE, 3.0) if ends else (_ROUTE + "70", 1.2)))
    for point, colour, name in zip(ends, (_START, _GOAL), ("start", "goal"), strict=False):
        picture.point(point, colour, 6)
        picture.label(point, name, above=17)
    picture.save(file)
