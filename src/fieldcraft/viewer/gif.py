"""Draws a recording as an animated GIF, in the colours of its page."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from PIL import Image, ImageChops, ImageColor, ImageDraw, ImageFont

from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.level import Level
from fieldcraft.primitives.tables import Floats
from fieldcraft.replay.recording import Recording
from fieldcraft.scenes.scene import Scene
from fieldcraft.viewer.cutaway import Band, bands_of
from fieldcraft.viewer.hill import hill_history
from fieldcraft.viewer.recorded_level import RecordedLevel, recorded_level

_TEAMS = "#ff7a4d", "#55b4ff"
_VOID, _FLOOR, _RIM, _PIT, _DOOR = "#0b0e14", "#323c4d", "#8493ad", "#10293a", "#d9a066"
_SLOW, _QUICK, _GOLD, _WHITE, _ITEM = "#66593a", "#35705f", "#ffd84d", "#f4f7fb", "#5fdcae"
_LINK, _LOW_WALL, _HEIGHTS = "#c9a0ff", "#c2ae82", ("#222b3a", "#6a768a")
_ROOF_METRES = 1.3  # ground this far over a bot hides it
_LONGEST_STEP_METRES = 3.0  # in a tick; a trail does not follow a teleporter
_FINE = 2  # Pillow does not smooth edges, so frames are drawn large and shrunk
_BAR = 34  # pixels
_RAYS = 96
_TRAIL_TICKS = 25
_FRAME_MS, _LAST_FRAME_MS = 100, 2000
_MOST_FRAMES = 600
_USUAL_SECONDS = 30


def to_gif(recording: Recording, width: int, speed: float | None, start: int, end: int) -> bytes:
    """By default a clip runs in real time, or as much faster as keeps it to half a minute."""
    seconds = (end - start) * recording.header["tick_seconds"]
    playing = seconds / (speed or max(1.0, seconds / _USUAL_SECONDS))
    steps = min(end - start, _MOST_FRAMES, math.ceil(playing * 1000 / _FRAME_MS - 1e-9))
    ticks = np.rint(np.linspace(start, end, steps + 1)).astype(int).tolist()
    renderer = _FrameRenderer(recording, width, stride=math.ceil((end - start) / max(steps, 1)))

    # One palette for all frames lets each hold only what has changed.
    samples = [np.asarray(renderer.frame(tick)) for tick in ticks[:: math.ceil(len(ticks) / 8)]]
    palette = Image.fromarray(np.concatenate(samples)).quantize(127, Image.Quantize.MAXCOVERAGE, kmeans=2)

    def frames() -> Iterator[Image.Image]:
        for tick in ticks:
            yield renderer.frame(tick).quantize(palette=palette, dither=Image.Dither.NONE)

    delay = int(np.clip(round(playing * 100 / max(steps, 1)) * 10, 20, 60_000))
    file, images = io.BytesIO(), frames()
    next(images).save(
        file, "GIF", save_all=True, append_images=images, duration=[delay] * steps + [_LAST_FRAME_MS], loop=0
    )
    return file.getvalue()


class _FrameRenderer:
    def __init__(self, recording: Recording, width: int, stride: int) -> None:
        self.recording, self.stride, self.recorded = recording, max(stride, 2), recorded_level(recording)
        bands = bands_of(recording.level) if isinstance(recording.level, Scene) else []
        self.picture = _draw_ground(self.recorded, bands, width * _FINE)
        self.ground = Image.open(io.BytesIO(self.picture.png())).convert("RGB")
        frames, level = recording.frames, recording.level
        self.size = frames["x"].shape[1] // 2
        self.places = recording.points("frames")
        self.pixels = self.picture.pixels(self.places[..., :2]).reshape(*self.places.shape[:2], 2)
        self.is_roofed = np.zeros(frames["x"].shape, np.bool_)
        for band in bands:
            is_under = frames["z"] + _ROOF_METRES * level.scale < band.z
            self.is_roofed[is_under] |= shapely.contains_xy(band.shape, frames["x"][is_under], frames["y"][is_under])
        steps = np.linalg.norm(np.diff(self.places, axis=0, append=self.places[-1:]), axis=-1)
        self.is_trail_cut = (frames["health"] <= 0) | (steps > _LONGEST_STEP_METRES * level.scale) & bool(level.links)
        metre = float(np.ptp(self.picture.pixels([(0, 0), (level.scale, 0)])[:, 0]))
        self.metre, self.hill = metre, hill_history(recording)
        self.is_squad = recording.header["names"] is not None
        self.can_miss = (
            self.recorded.settings.get("accuracy_falloff") or self.recorded.settings.get("cover_factor", 1) != 1
        )
        self.radius = max(self.recorded.settings["bot_radius"] * metre, width * _FINE / 150, 3.0 * _FINE)
        self.font = ImageFont.load_default(min(15, width / 26) * _FINE)
        self.shots, self.kills = recording.events("shot"), recording.events("kill")
        self.flag_events, self.taken = recording.events("pickup", "drop"), recording.events("item")

    def frame(self, tick: int) -> Image.Image:
        image = self.ground.copy()
        alive = self.recording.frames["health"][tick] > 0
        self._cones(image, tick, np.flatnonzero(alive[: self.size] if self.is_squad else alive))
        pen = ImageDraw.Draw(image, "RGBA")
        self._zones(pen, tick)
        self._items(pen, tick)
        for bot in () if self.is_squad else np.flatnonzero(~alive).tolist():
            (x, y), arm = self.pixels[tick, bot].tolist(), 0.7 * self.radius
            for sign in (1, -1):
                pen.line([x - arm, y - sign * arm, x + arm, y + sign * arm], _TEAMS[bot // self.size] + "b0", 2 * _FINE)
        self._trails_and_shots(pen, tick)
        for bot in np.flatnonzero(alive).tolist():
            self._bot(pen, tick, bot)
        self._flag(pen, tick)
        whole = Image.new("RGB", (image.width, image.height + _BAR * _FINE), _VOID)
        whole.paste(image, (0, _BAR * _FINE))
        self._score(ImageDraw.Draw(whole), whole.width / 2, tick, alive)
        return whole.reduce(_FINE)

    def _cones(self, image: Image.Image, tick: int, bots: Any) -> None:
        half, frames = math.radians(self.recorded.settings["view_angle"]) / 2, self.recording.frames
        for side, colour in enumerate(_TEAMS):
            light = Image.new("RGB", image.size)
            for bot in bots[(bots // self.size == side) & ~self.is_roofed[tick, bots]].tolist():
                angles = float(frames["heading"][tick, bot]) + np.linspace(-half, half, _RAYS)
                eye, ways = self.places[tick, bot], np.column_stack([np.cos(angles), np.sin(angles)])
                lengths = self.recorded.sight_lengths(eye, frames["crouching"][tick, bot], ways)
                outline = self.picture.pixels(np.vstack([eye[:2], eye[:2] + lengths[:, None] * ways]))
                glow = tuple(channel // 7 for channel in ImageColor.getrgb(colour))
                ImageDraw.Draw(light).polygon(outline.ravel().tolist(), glow)
            image.paste(ImageChops.add(image, light))

    def _zones(self, pen: ImageDraw.ImageDraw, tick: int) -> None:
        """The live zone has the colour of the side that holds it, or is gold. The next is a thin gold ring."""
        if (hill := self.hill) is None:
            return
        centres, r = (
            self.picture.pixels([zone[:2] for zone in self.recording.header["zones"]]),
            self.recorded.settings["zone_radius"] * self.metre,
        )
        live, holder = int(hill.zone[tick]), -1 if tick in hill.moves else int(hill.holder[tick])
        for zone, (x, y) in enumerate(centres.tolist()):
            box, colour = (x - r, y - r, x + r, y + r), _GOLD if holder < 0 else _TEAMS[holder]
            if zone == live:
                pen.ellipse(box, colour + "48", colour, 2 * _FINE)
            else:
                pen.ellipse(box, None, _GOLD + "c0" if zone == (live + 1) % len(centres) else _WHITE + "30", _FINE)

    def _items(self, pen: ImageDraw.ImageDraw, tick: int) -> None:
        taken = self.taken
        away = taken["other"][(taken["tick"] <= tick) & (tick < taken["tick"] + taken["amount"])].tolist()
        for number, item in enumerate(self.recording.header["items"]):
            if number not in away:
                x, y = self.picture.pixels(item["position"][:2])[0].tolist()
                pen.regular_polygon((x, y, 0.8 * self.radius), 6, fill=_VOID, outline=_ITEM, width=_FINE)

    def _trails_and_shots(self, pen: ImageDraw.ImageDraw, tick: int) -> None:
        first = max(0, tick - _TRAIL_TICKS)
        for bot, is_cut in enumerate(self.is_trail_cut[first : tick + 1].T):
            born = first + int(np.flatnonzero(is_cut).max(initial=-1)) + 1
            if born < tick:
                pen.line(self.pixels[born : tick + 1, bot].ravel().tolist(), _TEAMS[bot // self.size] + "70", _FINE)
        shots = self.shots
        for k in np.flatnonzero((shots["tick"] <= tick) & (shots["tick"] > tick - self.stride))[-4 * self.size :]:
            if shots["other"][k] < 0:  # an aimed shot at nobody
                continue
            line = self.pixels[shots["tick"][k], [shots["bot"][k], shots["other"][k]]].ravel().tolist()
            colour = _TEAMS[shots["bot"][k] // self.size]
            if self.can_miss and shots["amount"][k] == 0:
                pen.line(line, colour + "80", _FINE - 1)
            else:
                pen.line(line, colour, 2 * _FINE + 1)
                pen.line(line, _WHITE, _FINE - 1)

    def _bot(self, pen: ImageDraw.ImageDraw, tick: int, bot: int) -> None:
        frames, r, colour = self.recording.frames, self.radius, _TEAMS[bot // self.size]
        x, y = self.pixels[tick, bot].tolist()
        heading = float(frames["heading"][tick, bot]) * (1 if self.recording.level.y_down else -1)
        nose = [(heading - 1.1, r), (heading, 2.1 * r), (heading + 1.1, r)]
        pen.polygon([(x + reach * math.cos(angle), y + reach * math.sin(angle)) for angle, reach in nose], _WHITE)
        box = x - r - 1, y - r - 1, x + r + 1, y + r + 1
        inks = (_VOID, colour) if self.is_roofed[tick, bot] else (colour, _VOID)
        rim = _LOW_WALL if frames["crouching"][tick, bot] else inks[1]
        pen.rounded_rectangle(box, r + 1 if bot < self.size else r / 3, inks[0], rim, _FINE)
        share = float(frames["health"][tick, bot]) / self.recorded.settings["max_health"]
        if share < 1:
            for part, ink in ((1.0, _VOID), (share, colour)):
                pen.rectangle((x - r, y + r + 3, x - r + 2 * r * part, y + r + 2 + 2 * _FINE), ink)

    def _flag(self, pen: ImageDraw.ImageDraw, tick: int) -> None:
        events, header = self.flag_events, self.recording.header
        if header["flag"] is None:
            return
        at: Floats = self.picture.pixels(header["flag"][:2])[0]
        if (last := int(np.searchsorted(events["tick"], tick, "right")) - 1) >= 0:
            is_carried = header["words"]["events"][events["kind"][last]] == "pickup"
            at = self.pixels[tick if is_carried else events["tick"][last], events["bot"][last]]
        (x, y), tall = at.tolist(), 4 * self.radius
        pen.line([x, y, x, y - tall], _GOLD, _FINE + 1)
        pen.polygon([x, y - tall, x + 0.65 * tall, y - 0.77 * tall, x, y - 0.54 * tall], _GOLD)

    def _score(self, pen: ImageDraw.ImageDraw, middle: float, tick: int, alive: Any) -> None:
        header, y, gap = self.recording.header, 0.6 * _BAR * _FINE, 2.6 * getattr(self.font, "size", 11)
        killers = self.kills["bot"][self.kills["tick"] <= tick]
        by_kills = header["flag"] is None and not self.is_squad
        scores = np.bincount((killers if by_kills else np.flatnonzero(alive)) // self.size, minlength=2)
        scores = scores if self.hill is None else self.hill.scores[tick].astype(int)
        seconds = int(tick * header["tick_seconds"])
        pen.text((middle, y), f"{seconds // 60}:{seconds % 60:02}", _WHITE, self.font, "mm")
        winner = tick == self.recording.ticks and (header["result"] or {}).get("winner")
        red, blue = (
            "".join(filter(str.isprintable, name))[:20] + (" wins" if winner == side else "")
            for name, side in zip(self.recording.team_names, ("red", "blue"), strict=True)
        )
        pen.text((middle - gap, y), f"{red}   {scores[0]}", _TEAMS[0], self.font, "rm")
        pen.text((middle + gap, y), f"{scores[1]}   {blue}", _TEAMS[1], self.font, "lm")


def _draw_ground(recorded: RecordedLevel, bands: list[Band], width: int) -> Picture:
    """The part of the level that the match used, in a picture that is no taller than it is wide."""
    level, header = recorded.level, recorded.recording.header
    action, whole = np.reshape(recorded.action(12 * level.scale), (2, 2)), np.reshape(level.bounds, (2, 2))
    box = action.clip(*whole) if np.ptp(whole, axis=0).max() > 120 * level.scale else whole
    spare = max(0.0, float(np.diff(np.ptp(box, axis=0))[0])) / 2
    picture = Picture(
        (box + np.array([[-spare, 0], [spare, 0]])).ravel().tolist(), y_down=level.y_down, size=width, background=_VOID
    )
    if isinstance(level, Scene):
        _draw_bands(picture, bands, level.scale)
    else:
        _draw_floor(picture, level)
    links = level._inner_links if isinstance(level, Scene) else level.links
    picture.lines([(link.start[:2], link.end[:2]) for link in links], _LINK + "50", 0.6 * _FINE)
    for link in links:
        picture.point(link.start[:2], _LINK, width / 400, rim=None)
    for door in level.doors:
        picture.polygon(door.shape, _DOOR + ("30" if door.open else ""))
    bases = None if recorded.settings["mode"] == "deathmatch" else header["bases"]
    for base, colour in zip(bases or (), _TEAMS, strict=False):
        picture.point(base[:2], colour + "50", width / 48, rim=None)
        picture.point(base[:2], colour + "80", width / 140, rim=None)
    return picture


def _draw_floor(picture: Picture, level: Level) -> None:
    picture.polygon(level._see_through, _PIT)
    picture.polygon(level.walkable, _FLOOR, "#3f7396" if level.pits else None, 0.8 * _FINE)
    for shape, cost in level.terrain:
        ground = shape.intersection(level.walkable)
        picture.polygon(ground, _FLOOR)
        picture.polygon(ground, _terrain_ink(cost))
    for shape, _ in level.low_walls:
        picture.polygon(shape, _LOW_WALL + "80", _LOW_WALL, 0.8 * _FINE)
    picture.polygon(level._see_through, None, _RIM, 0.8 * _FINE)


def _draw_bands(picture: Picture, bands: list[Band], metre: float) -> None:
    """From above, and lighter where the ground is higher."""
    lowest, highest = (np.array(ImageColor.getrgb(colour)) for colour in _HEIGHTS)
    for band in bands:
        share = (band.z - bands[0].z) / max(bands[-1].z - bands[0].z, 4 * metre)
        colour = "#" + bytes(np.rint(lowest + share * (highest - lowest)).astype(np.uint8)).hex()
        picture.polygon(band.shape, colour, colour, 0.5 * _FINE)
        for shape, cost in band.terrain:
            picture.polygon(shape, _terrain_ink(cost))
        for name, ink in (("walls", _RIM), ("low", _LOW_WALL), ("ledges", _WHITE + "a0")):
            picture.lines([shapely.get_coordinates(line) for line in band.rims[name]], ink, 0.8 * _FINE)


def _terrain_ink(cost: float) -> str:
    strength = round(255 * math.sqrt(min(1.0, abs(math.log2(cost)) / 2.5)))
    return f"{_SLOW if cost > 1 else _QUICK}{strength:02x}"
