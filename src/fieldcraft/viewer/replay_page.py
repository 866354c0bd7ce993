"""The page that plays a recording."""

from typing import Any

import shapely
from shapely import MultiPolygon

from fieldcraft.levels.shapes import merged
from fieldcraft.mesh.build import build_mesh
from fieldcraft.mesh.surfaces import seeing_region, walking_mesh, walking_region
from fieldcraft.paths.field.route import field_spacing
from fieldcraft.replay.recording import Recording
from fieldcraft.viewer.geometry import Sheet
from fieldcraft.viewer.page import render_page, web_file


def title_of(recording: Recording) -> str:
    red, blue = recording.team_names
    return f"{red} v {blue} on {recording.level.name}"


def replay_page(recording: Recording) -> str:
    sheet, header = Sheet(recording.level), recording.header
    settings = header["settings"] | {"seed": str(header["settings"]["seed"])}  # JavaScript would round a large one
    tables = recording.tables | {"frames": {name: column.T for name, column in recording.frames.items()}}
    data = {"header": header | {"settings": settings}, "ticks": recording.ticks, "tables": tables}
    data |= {"ground": sheet.ground(), **_meshes(recording, sheet)}
    body = web_file("replay/body.html")
    styles = ["map/map.css", *(f"replay/{name}.css" for name in ("replay", "timeline", "panels", "narrow"))]
    return render_page(title_of(recording), body, styles=styles, script="replay/main.js", data=data)


def _meshes(recording: Recording, sheet: Sheet) -> dict[str, Any]:
    level, start = recording.level, shapely.Point(recording.frames["x"][0, 0], recording.frames["y"][0, 0])
    shut = [merged(door.shape, door.name) for door in level.doors if not door.open]
    parts = walking_region(level, recording.header["settings"]["bot_radius"] * level.scale, shut).geoms
    region = MultiPolygon(sorted(parts, key=start.distance)[:1])
    return {
        "walking": sheet.mesh(walking_mesh(level, region, field_spacing(region) if region else None)),
        "seeing": sheet.mesh(build_mesh(seeing_region(level, shut), level._precision)),
    }
