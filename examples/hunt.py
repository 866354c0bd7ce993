"""You are hunted by a squad that flanks you and takes cover. Only Fieldcraft's public library is used, and no Match.

    pip install pygame-ce
    python examples/hunt.py [LEVEL]

W A S D move, the mouse aims, and a click shoots. Tab shows the hunters' plans, and R starts again.
"""

import math
import sys
from dataclasses import dataclass, field

import pygame

import fieldcraft as fc

RADIUS, SPEED, HUNTER_SPEED, SHOOT_RANGE = 0.4, 5.0, 4.0, 18.0  # metres and seconds
WALL, GROUND, PIT, SEEN, YOU, HUNTER = "#343a46", "#cfcabc", "#7d9cb3", "#f4f0e4", "#2f6fd0", "#d6453d"
FLANK = {"flank": 3, "range": 1, "cover": 1, "near": 0.5}
HIDE = {"near": 2, "cover": 1}


@dataclass
class Hunter:
    agent: int
    health: float = 1.0
    doing: str = "closing in"
    reload: float = 1.0
    rethink: float = 0.0
    way: list = field(default_factory=list)
    goal: tuple | None = None


class Hunt:
    def __init__(self, level, seed=None):
        self.metre = level.scale
        self.nav = fc.Navigator(level, RADIUS * self.metre)
        self.analysis, self.crowd = fc.Analysis(self.nav), fc.Crowd(self.nav, flocking="none")
        start = self.nav.snap(level.flag or self.analysis.rooms[0].centre)
        self.player = self.crowd.add(start, speed=SPEED * self.metre)
        self.health, self.facing, self.reload, self.shots = 1.0, pygame.Vector2(1, 0), 0.0, []
        places = self.nav.random_points(24, seed=seed, near=start, within=45 * self.metre).tolist()
        furthest = sorted(places, key=lambda place: -math.dist(place, start))[:4]
        self.hunters = [
            Hunter(self.crowd.add(place, speed=HUNTER_SPEED * self.metre), rethink=k / 4)
            for k, place in enumerate(furthest)
        ]

    def where(self, agent):
        return pygame.Vector2(*self.crowd.positions[self.crowd.index(agent)])

    def think(self, hunter):
        """Pick a place, then a way there that keeps out of the player's fire."""
        here, you = self.where(hunter.agent), fc.Player(self.where(self.player), facing=self.facing)
        scene = {"threats": [you], "taken": [h.goal for h in self.hunters if h.goal and h is not hunter]}
        if hunter.health < 0.7:
            hunter.doing = "taking cover"
            found = self.analysis.positions(here, 20 * self.metre, HIDE, require=["hidden", "free"], **scene)
        else:
            hunter.doing = "flanking"
            aim = {"enemy": you, "preferred_range": 9 * self.metre, "shoot_range": SHOOT_RANGE * self.metre}
            required = ["line_of_fire", "free"]
            found = self.analysis.positions(here, 45 * self.metre, FLANK, require=required, **scene, **aim)
        if not found:
            hunter.doing = "closing in"
        hunter.goal = found[0].point if found else you.position
        tactics = fc.Tactics(threats=[you], health=hunter.health)
        hunter.way = self.nav.path(here, hunter.goal, tactics=tactics, snap=True).points[1:].tolist()

    def act(self, hunter, dt):
        here, you = self.where(hunter.agent), self.where(self.player)
        hunter.rethink, hunter.reload = hunter.rethink - dt, hunter.reload - dt
        if hunter.rethink <= 0:
            hunter.rethink = 1.0
            self.think(hunter)
        while len(hunter.way) > 1 and here.distance_to(hunter.way[0]) < self.metre:
            del hunter.way[0]
        if hunter.way:
            self.crowd.set_goal(hunter.agent, hunter.way[0])
        if not self.nav.line_of_sight(here, you):
            hunter.health = min(1.0, hunter.health + 0.08 * dt)
        elif hunter.reload <= 0 and here.distance_to(you) <= SHOOT_RANGE * self.metre:
            hunter.reload, self.health = 1.2, self.health - 0.03
            self.shots.append([0.1, here, you, HUNTER])

    def shoot(self):
        you = self.where(self.player)
        end = you + self.facing * SHOOT_RANGE * self.metre
        if wall := self.nav.raycast(you, end, sight=True):
            end = pygame.Vector2(wall.point)
        for hunter in sorted(self.hunters, key=lambda hunter: you.distance_to(self.where(hunter.agent))):
            offset = self.where(hunter.agent) - you
            if 0 < offset.dot(self.facing) <= you.distance_to(end) and abs(offset.cross(self.facing)) < self.metre:
                hunter.health, hunter.rethink, end = hunter.health - 0.35, 0.0, you + offset
                if hunter.health <= 0:
                    self.hunters.remove(hunter)
                    self.crowd.remove(hunter.agent)
                break
        self.reload = 0.4
        self.shots.append([0.1, you, end, YOU])

    def step(self, dt, move, aim, fire):
        self.shots = [[left - dt, *rest] for left, *rest in self.shots if left > 0]
        if self.health <= 0 or not self.hunters:
            return
        you, self.reload = self.where(self.player), self.reload - dt
        if aim != you:
            self.facing = (aim - you).normalize()
        if move:
            ahead = you + move.normalize() * self.metre
            wall = self.nav.raycast(you, ahead)
            self.crowd.set_goal(self.player, self.slide(wall, ahead) if wall else ahead)
        else:
            self.crowd.stop(self.player)
        if fire and self.reload <= 0:
            self.shoot()
        for hunter in self.hunters:
            self.act(hunter, dt)
        self.crowd.step(dt)

    def slide(self, wall, ahead):
        normal = pygame.Vector2(wall.normal)
        return self.nav.snap(ahead + normal * normal.dot(wall.point - ahead))


class Screen:
    def __init__(self, level):
        left, bottom, right, top = level.bounds
        self.level, self.zoom = level, min(1200 / (right - left), 760 / (top - bottom))
        self.corner = pygame.Vector2(left, bottom if level.y_down else top)
        self.axes = pygame.Vector2(self.zoom, self.zoom if level.y_down else -self.zoom)
        self.window = pygame.display.set_mode((self.zoom * (right - left), self.zoom * (top - bottom)))
        self.font, self.ground = pygame.Font(None, 22), self.window.copy()
        self.ground.fill(WALL)
        self.paint(self.ground, level.floor.difference(level.walls), GROUND)

    def pixel(self, point):
        return (pygame.Vector2(*point) - self.corner).elementwise() * self.axes

    def point(self, pixel):
        return pygame.Vector2(pixel).elementwise() / self.axes + self.corner

    def paint(self, surface, shape, colour):
        """Fill a Shapely shape, leaving its holes as they are."""
        layer = pygame.Surface(surface.size)
        layer.set_colorkey("black")
        for polygon in sorted(getattr(shape, "geoms", [shape]), key=lambda part: -part.envelope.area):
            for k, ring in enumerate([polygon.exterior, *polygon.interiors] if polygon.area else []):
                pygame.draw.polygon(layer, "black" if k else colour, [self.pixel(p) for p in ring.coords])
        surface.blit(layer)

    def draw(self, hunt, show_plans):
        window, you, size = self.window, hunt.where(hunt.player), max(5, RADIUS * hunt.metre * self.zoom)
        window.blit(self.ground)
        self.paint(window, hunt.nav.visibility_polygon(you), SEEN)
        self.paint(window, self.level.pits.intersection(self.level.floor), PIT)
        for _, start, end, colour in hunt.shots:
            pygame.draw.line(window, colour, self.pixel(start), self.pixel(end), 2)
        for hunter in hunt.hunters:
            here = hunt.where(hunter.agent)
            if show_plans:
                pygame.draw.aalines(window, HUNTER, False, [self.pixel(p) for p in [here, here, *hunter.way]])
                window.blit(self.font.render(hunter.doing, True, HUNTER), self.pixel(here) + pygame.Vector2(9, -20))
            if show_plans or hunt.nav.line_of_sight(you, here):
                pygame.draw.circle(window, HUNTER, self.pixel(here), size)
        pygame.draw.circle(window, YOU, self.pixel(you), size)
        pygame.draw.line(window, YOU, self.pixel(you), self.pixel(you + 1.5 * hunt.metre * hunt.facing), 3)
        score = f"Health {hunt.health:.0%}    Hunters {len(hunt.hunters)}"
        news = "They got you." if hunt.health <= 0 else score if hunt.hunters else "You won."
        self.say(f"{news}    WASD move, click shoots, Tab shows plans, R restarts")

    def say(self, text):
        self.window.blit(self.font.render(f" {text} ", True, "white", WALL), (4, 4))
        pygame.display.flip()


def main(source="keep"):
    ready, level = fc.warm_up("paths", "crowds", "analysis", "tactics"), fc.load_level(source)
    pygame.font.init()
    pygame.display.set_caption("Hunt")
    screen, clock = Screen(level), pygame.Clock()
    while not ready.done():
        if pygame.event.peek(pygame.QUIT):
            return pygame.quit()
        screen.window.blit(screen.ground)
        screen.say("Getting ready. The first time, this takes up to a minute.")
        clock.tick(10)
    hunt, show_plans = Hunt(level), True
    while True:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return pygame.quit()
            show_plans ^= key == pygame.K_TAB
            hunt = Hunt(level) if key == pygame.K_r else hunt
        held = pygame.key.get_pressed()
        move = screen.point((held[pygame.K_d] - held[pygame.K_a], held[pygame.K_s] - held[pygame.K_w])) - screen.corner
        dt = min(max(clock.tick(60), 1), 100) / 1000
        hunt.step(dt, move, screen.point(pygame.mouse.get_pos()), pygame.mouse.get_pressed()[0])
        screen.draw(hunt, show_plans)


if __name__ == "__main__":
    main(*sys.argv[1:2])
