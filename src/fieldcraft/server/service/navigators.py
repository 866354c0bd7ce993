"""Offers a `Navigator` as the methods "navigator.*"."""

import functools
import math
import warnings
from collections.abc import Iterable
from typing import Any

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.levels.geojson_writer import to_geojson
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.source_file import LevelWarning
from fieldcraft.paths.checks import Costs, as_costs
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import Route, route_facts
from fieldcraft.server.service.geometry_size import check_size
from fieldcraft.server.service.level_data import as_link, read_level
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.objects import Method, MethodTable, ObjectStore, Readers, as_is
from fieldcraft.server.service.values import as_array, as_object, as_player, as_shapes, by_number, plain, whole
from fieldcraft.tactics.tactics import Tactics

_SEARCH = "planner tactics partial snap within max_steps"
_TACTICS = ("threats", "allies", "items", "health", "ammunition", "needs", "weights", "heuristic")
_ABOUT = ("name", "scale", "y_down", "bounds")
_MARKERS = ("bases", "spawns", "flag", "items", "zones", "doors", "links")
_BAKE_SHARE = 0.25  # of the limit on memory


def navigator_methods(store: ObjectStore) -> dict[str, Method]:
    limits = store.limits

    def create(level: Any, **agent: Any) -> dict[str, Any]:
        with warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("always", LevelWarning)
            nav = Navigator(read_level(level, limits), **agent)
        nav._nav_data()  # now, and not in the first frame
        notes = [str(doubt.message) for doubt in doubts if doubt.category is LevelWarning]
        return store.add("navigator", nav) | _attributes(nav.level, _ABOUT) | {"warnings": notes}

    def with_radius(nav: Navigator, radius: float) -> dict[str, Any]:
        store.check_room()
        check_radius(nav, radius, limits)
        return store.add("navigator", nav.with_radius(radius))

    def with_costs(nav: Navigator, terrain_costs: dict[int, float] | None = None) -> dict[str, Any]:
        store.check_room()
        _check_meshes(nav, nav.radius, as_costs(nav.level, terrain_costs), limits)
        return store.add("navigator", nav.with_costs(terrain_costs))

    def with_links(nav: Navigator, link_kinds: list[str] | None = None) -> dict[str, Any]:
        store.check_room()
        return store.add("navigator", nav.with_links(link_kinds))

    def bake(nav: Navigator, max_megabytes: float = math.inf) -> bool:
        most = min(max_megabytes, _BAKE_SHARE * limits.megabytes)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # the result says as much
            return nav.bake(max_megabytes=most)

    def limited(add: Method) -> Method:
        @functools.wraps(add)
        def checked(nav: Navigator, **given: Any) -> object:
            now = nav._changes.now
            count = len(now.blockers) + len(now.patches) + len(now.links.added) + 1
            limits.check("changes", count, "obstacles, patches of terrain and links")
            return add(nav, **given)

        return checked

    table = MethodTable(store, "navigator", _readers(limits))
    table.creator(create, "level radius terrain_costs link_kinds")
    table.offer(with_radius, "radius", as_is)
    table.offer(with_costs, "terrain_costs", as_is)
    table.offer(with_links, "link_kinds", as_is)
    table.offer(_level, "", as_is)
    table.offer(Navigator.path, f"start goal {_SEARCH}", _route)
    table.offer(_paths, f"starts goals {_SEARCH}", lambda routes: {"routes": list(map(_route, routes))})
    table.offer(Navigator.path_to_nearest, "start goals planner snap", lambda to: {"index": to[0], **_route(to[1])})
    table.offer(Navigator.reachable, "start goal", "reachable")
    table.offer(bake, "max_megabytes", "baked")
    table.offer(Navigator.set_door, "name open")
    table.offer(Navigator.door_is_open, "name", "open")
    table.offer(limited(Navigator.add_obstacle), "shape stops_sight", "handle")
    table.offer(limited(Navigator.add_terrain), "shape cost", "handle")
    table.offer(limited(Navigator.add_link), "start end cost two_way kind", "handle")
    table.offer(Navigator.set_link, "link open")
    table.offer_attributes("links")
    table.offer(Navigator.remove, "handle")
    table.offer(Navigator.ground_height, "point", "height")
    table.offer(Navigator.snap, "point", "point")
    table.offer(Navigator.raycast, "start end sight", "hit")
    table.offer(Navigator.nearest_wall, "point", "hit")
    table.offer(Navigator.line_of_sight, "start end", "visible")
    table.offer(Navigator.lines_of_sight, "starts ends", "visible")
    table.offer(Navigator.visibility_polygon, "point within facing angle", "polygons")
    table.offer(Navigator.random_points, "count seed near within", "points")
    return table.methods


def check_radius(nav: Navigator, radius: Any, limits: ServiceLimits) -> None:
    _check_meshes(nav, as_positive(radius, "radius", or_zero=True), nav._agent_type.costs, limits)


def _check_meshes(nav: Navigator, radius: float, costs: Costs, limits: ServiceLimits) -> None:
    """Each radius and set of costs has a navmesh of its own, which lives as long as the level."""
    limits.check("meshes", len({key[:2] for key in nav._family} | {(radius, costs)}), "different radii and costs")


def check_area(nav: Navigator, limits: ServiceLimits) -> None:
    """Four vertices are enough to describe ground that takes a gigabyte to analyse."""
    advice = "If the level is not in metres, give its 'scale'."
    limits.check("area", nav.level.area / nav.level.scale / nav.level.scale, "square metres to analyse", advice)


def point_readers(limits: ServiceLimits, *names: str) -> Readers:
    """For parameters that are arrays of points, or of players."""

    def read(name: str, given: Any) -> list[Any]:
        limits.check("points", len(as_array(given, name)), name)
        return list(map(as_player, given))

    return {name: functools.partial(read, name) for name in names}


def read_shape(limits: ServiceLimits, given: Any) -> Any:
    check_size(given, limits, "the shape")
    return as_shapes(given, "the shape")


def read_count(limits: ServiceLimits, given: Any) -> int:
    limits.check("points", count := as_index(whole(given), "count"), "points")
    return count


def _readers(limits: ServiceLimits) -> Readers:
    players = point_readers(limits, "threats", "allies")

    def tactics(given: Any) -> Tactics:
        parts = as_object(given, "tactics", _TACTICS)
        return Tactics(**parts | {name: read(parts[name]) for name, read in players.items() if name in parts})

    return {
        **point_readers(limits, "starts", "goals", "ends"),
        **dict.fromkeys(("handle", "seed", "max_steps"), whole),
        "count": functools.partial(read_count, limits),
        "shape": functools.partial(read_shape, limits),
        "link": lambda given: as_link(given, "link") if isinstance(given, dict) else whole(given),
        "tactics": tactics,
        "terrain_costs": _terrain_costs,
        "max_megabytes": lambda given: as_positive(given, "max_megabytes"),
    }


def _terrain_costs(given: Any) -> dict[int, Any]:
    return {index: math.inf if cost is None else cost for index, cost in by_number(given, "terrain_costs").items()}


def _paths(nav: Navigator, starts: Any, goals: Any, **options: Any) -> Iterable[Route]:
    return nav.paths(starts, goals, threads=1, **options)  # the other cores are for the game, and for other clients


def _route(route: Route) -> dict[str, object]:
    facts = route_facts(route)
    if route._find_exposure:
        facts |= {"exposed": plain(route.exposed), "cover_points": route.cover_points.tolist()}
    return facts


def _level(nav: Navigator) -> dict[str, Any]:
    level = nav.level
    facts = _attributes(level, _ABOUT + _MARKERS)
    if isinstance(level, Level):
        return facts | _attributes(level, ("walkable", "pits")) | {"geojson": to_geojson(level)}
    return facts | _attributes(level, ("up", "storeys"))


def _attributes(level: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: plain(getattr(level, name)) for name in names}
