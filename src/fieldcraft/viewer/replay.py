"""A `Replay` is a recorded match, which can be saved and watched. The page that plays it is made here."""

import reprlib
from pathlib import Path
from typing import Any

import numpy as np

from fieldcraft.brain.squad.squad import Squad
from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.game.match import Match
from fieldcraft.game.records import Result
from fieldcraft.levels.level import Level
from fieldcraft.primitives.tables import Floats
from fieldcraft.replay.capture import capture
from fieldcraft.replay.file import encode, read_recording
from fieldcraft.replay.recording import NEW_IN_VERSION_3, RESULT_FIELDS, Columns, Recording
from fieldcraft.scenes.points import outer_points
from fieldcraft.scenes.scene import Scene
from fieldcraft.viewer.browser import keep_page, open_page
from fieldcraft.viewer.hill import hill_history
from fieldcraft.viewer.map_data import PageFrame, chokes_within, overlays
from fieldcraft.viewer.page import render_page
from fieldcraft.viewer.recorded_level import recorded_level

PAGE_SUFFIXES = (".html", ".htm")


class Replay:
    """What has happened so far in a match or a squad with `record=True`. In a notebook, it plays in its cell."""

    def __init__(self, match: Match | Squad) -> None:
        if not isinstance(match, Match | Squad):
            raise ArgumentError(
                f"Replay takes a Match or a Squad, not {reprlib.repr(match)}. For a file, use load_replay."
            )
        self._recording = capture(match)

    @property
    def level(self) -> Level | Scene:
        """The level that was played on, which the replay holds."""
        return self._recording.level

    @property
    def result(self) -> Result | None:
        """None if the match was not over."""
        result = self._recording.header["result"]
        return None if result is None else Result(**{name: result[name] for name in RESULT_FIELDS})

    @property
    def positions(self) -> Floats:
        """An array indexed [tick, bot, axis] from tick 0, in the level's units. A scene has three axes."""
        return outer_points(self.level, self._recording.points("frames"))

    def save(self, path: PathLike) -> None:
        """Write a page if `path` ends in .html, an animation if it ends in .gif, and otherwise a replay file."""
        if Path(path).suffix.lower() in PAGE_SUFFIXES:
            write_atomically(path, replay_page(self._recording))
        elif Path(path).suffix.lower() == ".gif":
            self.save_gif(path)
        else:
            write_atomically(path, encode(self._recording))

    def save_gif(
        self, path: PathLike, *, width: int = 640, speed: float | None = None, start: int = 0, end: int | None = None
    ) -> None:
        """Write an animation.

        Args:
            width: in pixels.
            speed: 1 is real time. By default it is that, or as much faster as keeps the animation to 30 s.
            start, end: the first and the last tick.
        """
        from fieldcraft.viewer.gif import to_gif

        ticks = self._recording.ticks
        start = as_index(start, "start", 0, ticks)
        end = ticks if end is None else as_index(end, "end", start, ticks)
        width, speed = as_index(width, "width", 160, 1600), None if speed is None else as_positive(speed, "speed")
        write_atomically(path, to_gif(self._recording, width, speed and max(speed, 1e-3), start, end))

    def show(self) -> Path:
        """Write the page to the folder for pages, open it if there is a browser, and return its path."""
        page = self._keep_page()
        open_page(page)
        return page

    def _keep_page(self) -> Path:
        return keep_page(replay_page(self._recording), title_of(self._recording))

    def _repr_html_(self) -> str:
        return render_page("notebook.html", page=replay_page(self._recording))

    def __repr__(self) -> str:
        return f"<Replay of {title_of(self._recording)}: {self._recording.ticks} ticks>"


def load_replay(path: PathLike) -> Replay:
    """Read a replay file. Nothing is played again, so the teams and the level need not be at hand."""
    replay = object.__new__(Replay)
    replay._recording = read_recording(path)
    return replay


def title_of(recording: Recording) -> str:
    red, blue = recording.team_names
    return f"{red} v {blue} on {recording.level.name}"


def replay_page(recording: Recording) -> str:
    frame, recorded, header = PageFrame(recording.level), recorded_level(recording), recording.header
    settings = header["settings"] | {"seed": str(header["settings"]["seed"])}  # JavaScript would round a large one
    inputs, (graph, layout) = recorded.inputs, recorded.analysis()
    tables = {name: _without_blanks(columns) for name, columns in recording.tables.items()}
    waypoints = recording.tables["waypoints"]
    x, y = frame.points(recording.points("waypoints")[:, :2]).T
    tables["waypoints"] = {"x": x, "y": y, "z": waypoints["z"] / np.float32(recording.level.scale)}
    tables["frames"] = {name: column.T for name, column in tables["frames"].items()}
    data = {
        "header": header | {"settings": settings},
        "ticks": recording.ticks,
        "tables": tables,
        "hill": _hill(recording),
        "ground": frame.ground(recorded.radius),
        "walking": frame.mesh(inputs.walking),
        "seeing": frame.mesh(inputs.sight.mesh),
        "cropped": recorded.is_cropped,
        **overlays(frame, graph, layout, chokes_within(layout, inputs.region)),
    }
    return render_page("replay/page.html", title=title_of(recording), data=data)


def _without_blanks(columns: Columns) -> Columns:
    """Most flat levels have no heights, crouching or links, and their pages do without those columns."""
    blank = NEW_IN_VERSION_3
    return {name: column for name, column in columns.items() if name not in blank or (column != blank[name]).any()}


def _hill(recording: Recording) -> dict[str, Any] | None:
    if (hill := hill_history(recording)) is None:
        return None
    points = np.rint(hill.scores / recording.header["tick_seconds"])
    arrays = {"zone": hill.zone, "holder": hill.holder, "points": points, "moves": hill.moves}
    return {name: array.astype("i4") for name, array in arrays.items()} | {"period": hill.period}
