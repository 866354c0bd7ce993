"""The page that plays a recording."""

import numpy as np

from fieldcraft.replay.recording import Recording
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.viewer.geometry import Sheet
from fieldcraft.viewer.overlays import overlays
from fieldcraft.viewer.page import render_page, web_file
from fieldcraft.viewer.stage import Stage


def title_of(recording: Recording) -> str:
    red, blue = recording.team_names
    return f"{red} v {blue} on {recording.level.name}"


def replay_page(recording: Recording) -> str:
    sheet, stage, header = Sheet(recording.level), Stage(recording), recording.header
    settings = header["settings"] | {"seed": str(header["settings"]["seed"])}  # JavaScript would round a large one
    sight_range = max(stage.sight_range, stage.level.scale)  # bots may be blind, but an analysis cannot be
    ground = stage.open, stage.region, stage.walking, stage.seeing
    frames = {name: column.T for name, column in recording.frames.items()}
    x, y = sheet.points(np.column_stack([recording.tables["waypoints"][axis] for axis in "xy"])).T
    waypoints = {"x": x, "y": y}
    data = {
        "header": header | {"settings": settings},
        "ticks": recording.ticks,
        "tables": recording.tables | {"frames": frames, "waypoints": waypoints},
        "ground": sheet.ground(),
        "walking": sheet.mesh(stage.walking),
        "seeing": sheet.mesh(stage.seeing),
        "cropped": stage.is_cropped,
        **overlays(sheet, *analyse(stage.level, *ground, sight_range, stage.standing_places())),
    }
    body = web_file("replay/body.html")
    styles = ["map/map.css", *(f"replay/{name}.css" for name in ("replay", "timeline", "panels", "narrow"))]
    return render_page(title_of(recording), body, styles=styles, script="replay/main.js", data=data)
