"""The manual's pictures of paths, cover and belief. `scripts/pictures.py` saves them."""

import io

import numpy as np
import shapely
from PIL import Image

import fieldcraft as fc
from fieldcraft.levels.picture import GOLD, ITEM, TEAM_COLOURS, draw_level

RED, BLUE, GREY, PURPLE = TEAM_COLOURS["red"], TEAM_COLOURS["blue"], "#70757f", "#8a4fc7"


def start(name, caption, size=1000):
    nav = fc.Navigator(fc.load_level(name), radius=0.4)
    picture = draw_level(nav.level, size=size, markers=False)
    picture.caption(caption)
    return nav, picture


def image(picture):
    return Image.open(io.BytesIO(picture.png())).convert("RGB")


def side_by_side(images):
    return Image.fromarray(np.hstack([np.asarray(each) for each in images]))


def mark(picture, point, text, colour):
    picture.point(point, colour, 6)
    picture.label(point, text, above=18)


def compare(picture, plain, better):
    picture.line(plain.points, RED, 2.5)
    picture.line(better.points, BLUE, 3.5)
    mark(picture, better.points[0], "start", BLUE)
    mark(picture, better.points[-1], "goal", BLUE)
    return image(picture)


def paths():
    nav, picture = start("random:3:outdoor:80x40", "Blue: the exact shortest path.   Red: A* on a grid.")
    ends = nav.snap((4, 4)), nav.snap((76, 33))
    return compare(picture, nav.path(*ends, planner="grid"), nav.path(*ends, planner="shortest"))


def terrain():
    nav, picture = start("marsh", "Blue: the cheapest path.   Red: the shortest.   Darker ground is slower.")
    ends = nav.level.bases["red"], nav.level.bases["blue"]
    return compare(picture, nav.path(*ends, planner="shortest"), nav.path(*ends))


def tactical_path():
    nav, picture = start("keep", "Blue: the tactical path.   Red: the plain one.   Shaded: what the enemy sees.")
    ends, enemy = (nav.level.bases["red"], nav.level.bases["blue"]), nav.level.flag
    picture.polygon(nav.visibility_polygon(enemy), RED + "40")
    mark(picture, enemy, "enemy", RED)
    return compare(picture, nav.path(*ends), nav.path(*ends, tactics=fc.Tactics(threats=[enemy])))


def analysis():
    nav, picture = start("keep", "Redder spots are seen from more ground.   Blue: choke points.   Green: ambushes.")
    found = fc.Analysis(nav)
    for point, exposure in zip(found.spots.points, found.spots.exposure, strict=True):
        picture.point(point, f"{RED}{round(20 + 220 * exposure):02x}", 5, rim=None)
    picture.lines([choke.ends for choke in found.chokepoints], BLUE, 3)
    for point in found.best_spots("ambush", 4):
        mark(picture, point, "ambush", ITEM)
    return image(picture)


def cover():
    walls = [shapely.box(9, 9, 11, 13), shapely.box(16, 2.5, 18, 5.5), shapely.box(20, 10, 22, 11.5)]
    nav = fc.Navigator(fc.Level(shapely.box(0, 0, 32, 15), walls), radius=0.4)
    picture, found, enemy, me = draw_level(nav.level, size=900), fc.Analysis(nav), (28, 7), (6, 7)
    picture.caption("The enemy sees the shaded ground. The bot that peeks is partly hidden, and has a clear shot.")
    picture.polygon(nav.visibility_polygon(enemy), RED + "30")
    (hide,) = found.positions(me, 14, {"cover": 1, "near": 1}, require=["hidden"], threats=[enemy])
    (peek,) = found.positions(me, 14, {"offence": 1, "under_fire": -1}, threats=[enemy], combat="tactical")
    picture.line([peek.point, enemy], BLUE, 1.5)
    for point, text, colour in ((enemy, "enemy", RED), (hide.point, "hides", BLUE), (peek.point, "peeks", BLUE)):
        picture.polygon(shapely.Point(point).buffer(0.4), colour)
        picture.label(point, text, above=24)
    return image(picture)


def belief():
    """A noise, and the search for whoever made it."""
    nav = fc.Navigator(fc.load_level("random:2:indoor:44x36"), radius=0.4)
    squad, noise, panels = fc.Squad(nav, "sentry", speed=3, sight_range=12, view_angle=100), nav.snap((22, 18)), []
    guards = {name: fc.Player(nav.snap(point)) for name, point in (("ann", (4, 4)), ("bob", (40, 5)))}
    for tick in range(121):
        intents = squad.update(0.1, guards, {"thief": None}, [(noise, 80)] * (tick == 1))
        for name, intent in intents.items():
            guards[name] = fc.Player(guards[name].position + 0.1 * np.array(intent.velocity), facing=intent.facing)
        if tick in (10, 50, 120):
            picture = draw_level(nav.level, size=400, markers=False)
            picture.caption(f"{tick // 10} s after the noise")
            for guard in guards.values():
                picture.polygon(
                    nav.visibility_polygon(guard.position, within=12, facing=guard.facing, angle=100), BLUE + "40"
                )
                picture.point(guard.position, BLUE, 5)
            picture.point(noise, GOLD, 6)
            for point in squad.belief("thief")[0]:
                picture.point(point, PURPLE, 3, rim=None)
            panels.append(image(picture))
    return side_by_side(panels)


DIAGRAMS = {
    "paths": paths,
    "terrain": terrain,
    "tactical-path": tactical_path,
    "analysis": analysis,
    "cover": cover,
    "belief": belief,
}
