"""Offers an `Analysis` as the methods "analysis.*"."""

import functools
from typing import Any

from fieldcraft.server.service.navigators import check_area, point_readers, read_count
from fieldcraft.server.service.objects import Method, MethodTable, ObjectStore, Readers
from fieldcraft.server.service.values import as_player, plain
from fieldcraft.tactics.analysis import Analysis

_QUERY = "require threats allies taken enemy place preferred_range shoot_range count place_radius combat"


def analysis_methods(store: ObjectStore) -> dict[str, Method]:
    def create(navigator: Any, **options: Any) -> dict[str, Any]:
        check_area(nav := store.get("navigator", navigator), store.limits)
        return store.add("analysis", Analysis(nav, **options))

    readers: Readers = {
        **point_readers(store.limits, "places", "threats", "allies", "taken"),
        "enemy": as_player,
        "count": functools.partial(read_count, store.limits),
    }
    table = MethodTable(store, "analysis", readers)
    table.creator(create, "navigator sight_range places")
    table.offer(Analysis.positions, f"around within weights {_QUERY}", "positions")
    table.offer(Analysis.best_spots, "use count apart", "points")
    table.offer(Analysis.sight_lines, "count", "lines")
    table.offer(Analysis.spot_at, "point", "spot")
    table.offer(Analysis.visible_from, "point", "spots")
    table.offer(_rooms, "", "rooms")
    table.offer_attributes("chokepoints medial_axis spots unreachable")
    return table.methods


def _rooms(analysis: Analysis) -> list[dict[str, Any]]:
    return [plain(room) | {"dead_end": room.dead_end, "shape": room.shape} for room in analysis.rooms]
