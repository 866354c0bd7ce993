"""A model of a person at the live page. It reads the frames that a page is sent, and makes a page's requests.

It walks to the objective by the shortest way, and turns on the nearest enemy that it has had time to notice. Its aim
trails the enemy and shakes. It seeks neither cover nor items, and gives no orders.
"""

import math
import random
from collections import deque
from typing import NamedTuple

import fieldcraft as fc
from fieldcraft.viewer.map_data import PageFrame

TICK = 0.1


class Hand(NamedTuple):
    reaction: int  # ticks from an enemy's appearing to turning towards it
    lag: int  # ticks by which its aim trails the enemy
    shake: float  # the standard deviation of its aim, in degrees


HANDS = {"beginner": Hand(7, 2, 3.0), "practised": Hand(3, 0, 1.2)}


class ScriptedPlayer:
    """Of `match`, it reads only what a page is told beforehand: the map, the markers and the rules."""

    def __init__(self, hand, match, seed=0):
        self.hand, self.random, self.settings = hand, random.Random(seed), dict(match.settings)
        self.page, self.nav = PageFrame(match.level), fc.Navigator(match.level, 0.5 * match.level.scale)
        self.zones, self.bases = (self.to_page(points) for points in (match.zones, [*match.bases.values()]))
        self.haunts = self.to_page([item.position for item in match.items]) + self.bases
        self.seen, self.route, self.goal, self.haunt = {}, [], None, None
        self.number, self.shake, self.loaded = 0, 0.0, 0
        # Loading these kernels later would hold up the frames that it times.
        self.nav.line_of_sight(*match.bases.values())
        self.nav.path(*match.bases.values(), snap=True, partial=True)

    def to_page(self, points):
        return self.page.points(points).tolist()

    def requests(self, frame):
        """Each as a method and its parameters."""
        you, self.number = frame["you"], self.number + 1
        me = next((bot for bot in frame["bots"] if bot["bot"] == you["bot"]), None)
        pose = {"epoch": you["epoch"], "number": self.number}
        if me is None:
            self.route = []
            return [("steer", pose | {"at": (0, 0), "heading": 0})]
        at, enemy = (me["x"], me["y"]), self.notice(frame, me)
        to = self.step(frame, at, you["speed"] * TICK)
        if enemy is None or math.dist(at, self.seen[enemy][-1]) > 0.9 * self.settings["shoot_range"]:
            return [("steer", pose | {"at": to, "heading": self.turn(me, bearing(at, to))})]

        track = self.seen[enemy]
        self.shake = 0.7 * self.shake + self.random.gauss(0, math.radians(self.hand.shake) * math.sqrt(1 - 0.7**2))
        aim = bearing(at, track[-1 - self.hand.lag]) + self.shake
        heading = self.turn(me, aim)
        is_carrier = frame.get("flag", {}).get("carrier") == you["bot"]
        is_clear = self.nav.line_of_sight(*map(self.to_level, (at, track[-1])))
        made = [("steer", pose | {"at": at if is_clear and not is_carrier else to, "heading": heading})]
        if is_clear and abs(math.remainder(aim - heading, math.tau)) < 0.1 and frame["tick"] >= self.loaded:
            self.loaded = frame["tick"] + round(self.settings["shot_interval"] / TICK)
            offset = track[-1][0] - at[0], track[-1][1] - at[1]
            made.append(("fire", {"heading": heading, "enemy": enemy, "offset": offset}))
        return made

    def notice(self, frame, me):
        """The nearest enemy that has been on the screen for long enough."""
        size = self.settings["team_size"]
        enemies = {bot["bot"]: (bot["x"], bot["y"]) for bot in frame["bots"] if bot["bot"] // size != frame["side"]}
        self.seen = {bot: self.seen.get(bot, deque(maxlen=self.hand.reaction + 1)) for bot in enemies}
        for bot, track in self.seen.items():
            track.append(enemies[bot])
        noticed = [bot for bot, track in self.seen.items() if len(track) > self.hand.reaction]
        return min(noticed, key=lambda bot: math.dist(enemies[bot], (me["x"], me["y"])), default=None)

    def objective(self, frame, at):
        if "hill" in frame:
            return self.zones[frame["hill"]["live"]]
        if "flag" in frame:
            flag = frame["flag"]
            return self.bases[frame["side"]] if flag["carrier"] == frame["you"]["bot"] else flag["at"][:2]
        if self.seen:
            self.haunt = min((track[-1] for track in self.seen.values()), key=lambda enemy: math.dist(at, enemy))
        elif self.haunt is None or math.dist(at, self.haunt) < 2:
            self.haunt = self.random.choice(self.haunts)
        return self.haunt

    def step(self, frame, at, stride):
        goal = self.objective(frame, at)
        if not self.route or math.dist(goal, self.goal) > 2 or frame["tick"] % 20 == 0:
            route = self.nav.path(self.to_level(at), self.to_level(goal), snap=True, partial=True)
            self.goal, self.route = goal, self.to_page(route.points)[1:] or [goal]
        while len(self.route) > 1 and math.dist(at, self.route[0]) < stride / 2:
            del self.route[0]
        share = stride / max(stride, math.dist(at, self.route[0]))
        return tuple(here + share * (there - here) for here, there in zip(at, self.route[0], strict=True))

    def to_level(self, point):
        return tuple(point / self.page.factor + self.page.origin)

    def turn(self, me, wanted):
        most = math.radians(self.settings["turn_rate"]) * TICK
        return me["heading"] + max(-most, min(most, math.remainder(wanted - me["heading"], math.tau)))


def bearing(a, b):
    return math.atan2(b[1] - a[1], b[0] - a[0])
