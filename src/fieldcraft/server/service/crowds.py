"""Offers a `Crowd` as the methods "crowd.*"."""

import reprlib
from typing import Any

from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd.crowd import Crowd
from fieldcraft.paths.checks import as_flag
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.navigators import check_radius, point_readers, read_shape
from fieldcraft.server.service.objects import Method, MethodTable, ObjectStore, Readers, as_is
from fieldcraft.server.service.values import as_array, by_number, plain, whole
from fieldcraft.tactics.players import as_number

_TRAITS = "acceleration turn_rate priority facing"
_LONGEST_STEP = 10.0  # seconds, as for a squad


def crowd_methods(store: ObjectStore) -> dict[str, Method]:
    limits = store.limits

    def create(navigator: Any, **options: Any) -> dict[str, Any]:
        return store.add("crowd", Crowd(store.get("navigator", navigator), **options))

    def add(crowd: Crowd, position: Any, speed: Any, **traits: Any) -> int:
        limits.check("agents", len(crowd) + 1, "agents")
        if "radius" in traits:
            check_radius(crowd._nav, traits["radius"], limits)
        return crowd.add(position, speed=speed, **traits)

    table = MethodTable(store, "crowd", _readers(limits))
    table.creator(create, "navigator flocking avoidance separation_distance attraction repulsion alignment budget")
    table.offer(add, f"position speed radius group link_kinds {_TRAITS}", "agent")
    table.offer(Crowd.remove, "agent")
    table.offer(Crowd.configure, f"agent speed {_TRAITS}")
    table.offer(Crowd.configure_links, "kind capacity animated")
    table.offer(Crowd.ignore, "group other ignore")
    table.offer(Crowd.set_goal, "agent goal within")
    table.offer(Crowd.send, "agents goal within formation spacing facing")
    table.offer(Crowd.follow, "agent route")
    table.offer(Crowd.escort, "agent leader distance")
    table.offer(Crowd.stop, "agent")
    table.offer(Crowd.hold, "agent")
    table.offer(Crowd.set_velocity, "agent velocity")
    table.offer(Crowd.knock_back, "agent velocity seconds")
    table.offer(Crowd.set_position, "agent position")
    table.offer(Crowd.teleport, "agent position")
    table.offer(Crowd.finish_crossing, "agent")
    table.offer(Crowd.status, "agent", "status")
    table.offer(Crowd.index, "agent", "index")
    table.offer(_step, "dt positions goals", as_is)
    table.offer(_steer, "dt positions goals", as_is)
    table.offer(_state, "", as_is)
    return table.methods


def _readers(limits: ServiceLimits) -> Readers:
    def goal(given: Any) -> Any:
        is_area = isinstance(given, dict) or (isinstance(given, list) and given and isinstance(given[0], list))
        shape = read_shape(limits, given) if is_area else given
        return shape[0] if isinstance(given, dict) and len(shape) == 1 else shape

    return {
        **point_readers(limits, "route"),
        **dict.fromkeys(("agent", "leader", "priority", "budget", "capacity"), whole),
        **dict.fromkeys(("group", "other"), _label),
        "agents": lambda given: list(map(whole, as_array(given, "agents"))),
        "avoidance": lambda given: as_flag(given, "avoidance"),
        "dt": lambda given: as_number(given, "dt", 1e-9, _LONGEST_STEP),
        "goal": goal,
        "goals": lambda given: {agent: goal(each) for agent, each in by_number(given, "goals").items()},
    }


def _label(given: Any) -> Any:
    if len(str(given)) > 200:
        raise ArgumentError(f"A group's label has at most 200 characters, unlike {reprlib.repr(given)}.")
    return given


def _step(crowd: Crowd, dt: float, **news: Any) -> dict[str, Any]:
    _take_in(crowd, **news)
    crowd.step(dt)
    return _state(crowd)


def _steer(crowd: Crowd, dt: float, **news: Any) -> dict[str, Any]:
    _take_in(crowd, **news)
    crowd.steer(dt)
    return _state(crowd)


def _take_in(crowd: Crowd, positions: Any = None, goals: dict[int, Any] | None = None) -> None:
    if positions is not None:
        crowd.set_positions(positions)
    for agent, goal in (goals or {}).items():
        crowd.set_goal(agent, goal)


def _state(crowd: Crowd) -> dict[str, Any]:
    state = {name: getattr(crowd, name) for name in ("agents", "positions", "velocities", "facings", "arrived")}
    return state | {"crossings": plain(crowd.crossings)}
