"""Small staged matches."""

import numpy as np
import shapely

import fieldcraft as fc


def stage(red, blue, *, walls=(), flag=(0, 45), teams=("regular", "regular"), level=None, still=True, **settings):
    """A match on a 100 m square with bots at the given points, in that order. All stand still until told otherwise."""
    shape = {"bases": {"red": (-45, 45), "blue": (45, 45)}, "flag": flag, **(level or {})}
    made = fc.Level(shapely.box(-50, -50, 50, 50), walls, spawns={"red": red, "blue": blue}, **shape)
    match = fc.Match(made, *teams, team_size=len(red), **settings)
    _undo_the_lot(match._engine, match.positions.tolist(), [*red, *blue])
    for bot in range(2 * len(red) if still else 0):
        match.drive(bot)
    return match


def _undo_the_lot(engine, dealt, wanted):
    """Spawns are dealt out by lot. Renumber the bots so that they stand in the order given."""
    order = [np.linalg.norm(np.subtract(dealt, point), axis=1).argmin() for point in wanted]
    world, size = engine.world, len(order) // 2
    for table in (world.bots, world.crowd.agents):
        table[...] = table[order]
    red, blue = order[:size], np.subtract(order[size:], size)
    for board, own, other in zip(world.boards, (red, blue), (blue, red), strict=True):
        board.enemies[...], board.sight[...] = board.enemies[other], board.sight[np.ix_(own, other)]
        board.guesses[...] = board.guesses[other]


def play(match, ticks):
    """The events of the next ticks."""
    events = []
    for _ in range(ticks):
        if not match.done:
            match.step()
            events += match.events
    return events


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]


def point_at(match, bot, direction):
    """Turn a bot, taking as many ticks as half a turn needs."""
    match.drive(bot, face=direction)
    play(match, 7)


def degrees_between(a, b):
    cosine = np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


def team_file(folder, text, name="team.toml"):
    path = folder / name
    path.write_text(text, encoding="utf-8")
    return path


def rule(name, behaviour, target, when="true", **more):
    lines = {"name": name, "when": when, "behaviour": behaviour, "target": target, **more}
    return "[[rule]]\n" + "".join(f"{key} = {value!r}\n" for key, value in lines.items())


def teleport(match, bot, point):
    """Move a bot as no rule of the game can."""
    engine = match._engine
    (x, y, z), face = engine.arena.standing_place(point)
    for row in (engine.world.bots[bot], engine.world.crowd.agents[bot]):
        row.x, row.y, row.z, row.face = x, y, z, face
    engine.world.crowd.agents[bot].on_route = False
