"""Steal the gold and get away, past four guards. The game has no AI of its own: a `Squad` runs the team `sentry`.

    pip install pygame-ce
    python examples/hunt.py [LEVEL]

W A S D sneak, Shift runs, a click throws a stone, and E works a door. 1, 2 and 3 start again at each skill.
Tab shows where the guards think you are, and P opens a replay that says why they did what they did.
"""

import math
import sys

import pygame
from pygame import Vector2

import fieldcraft as fc

# Metres, seconds and degrees. A noise is how many metres of walking it carries.
RADIUS, SNEAK, RUN, THROW, ARMS_LENGTH = 0.4, 2.5, 6.0, 14.0, 1.5
SNEAK_NOISE, RUN_NOISE, STONE_NOISE, DOOR_NOISE = 1.5, 14.0, 18.0, 8.0
SENSES = {"speed": 3.0, "sight_range": 14.0, "view_angle": 90.0, "shoot_range": 12.0}
SKILLS = {pygame.K_1: "easy", pygame.K_2: "normal", pygame.K_3: "hard"}
BARKS = {
    **{"suspicious": "What was that?", "spotted": "There!", "lost": "Where did they go?", "flanking": "I'll go round."},
    **{"searching": "Spread out.", "giving_up": "Only rats."},
}
WALL, GROUND, PIT, DOOR, GOLD, YOU, GUARD = "#343a46", "#cfcabc", "#7d9cb3", "#8a5a2b", "#e0a800", "#2f6fd0", "#d6453d"
CALM, WARY, ALARMED, GUESS = "#f4f0e4", "#f3dc8c", "#f0a79c", "#7b3fb5"


class Heist:
    def __init__(self, nav, skill="normal", seed=0):
        self.nav, self.metre, self.skill, level = nav, nav.level.scale, skill, nav.level
        for door in level.doors:
            nav.set_door(door.name, door.open)
        self.gold = Vector2(nav.snap(level.flag or nav.random_points(1, seed=seed)[0]))
        places = map(Vector2, nav.random_points(60, seed=seed, near=self.gold, within=45 * self.metre).tolist())
        places = sorted(places, key=self.gold.distance_to)
        self.exit = self.you = Vector2(nav.snap(level.bases.get("red", places[-1])))
        places = [place for place in places if place.distance_to(self.exit) > 16 * self.metre] or places
        routes = {name: places[7 * k :][:8:2] or places for k, name in enumerate(("Ann", "Bob", "Cy", "Di"))}
        self.guards = {name: fc.Player(route[0]) for name, route in routes.items()}
        known = {"routes": routes, "places": {"enemy_base": None}}  # they cannot know where a thief comes in
        self.squad = fc.Squad(nav, "sentry", skill=skill, seed=seed, record=True, **known, **SENSES)
        self.time, self.health, self.has_gold, self.next_step = 0.0, 1.0, False, 0.0
        self.intents, self.barks, self.next_shot, self.noises, self.rings, self.shots = {}, {}, {}, [], [], []

    @property
    def outcome(self):
        is_away = self.has_gold and self.you.distance_to(self.exit) < ARMS_LENGTH * self.metre
        return "They got you." if self.health <= 0 else "You got away with it." if is_away else None

    def sound(self, at, metres):
        self.noises.append((at, metres))
        self.rings.append((self.time, at, metres))

    def throw(self, towards):
        end = self.you.move_towards(towards, THROW * self.metre)
        wall = self.nav.raycast(self.you, end, sight=True)
        self.sound(Vector2(wall.point).move_towards(self.you, RADIUS * self.metre) if wall else end, STONE_NOISE)

    def work_door(self):
        for door in self.nav.level.doors:
            if self.you.distance_to(door.shape.centroid.coords[0]) < 2 * ARMS_LENGTH * self.metre:
                self.nav.set_door(door.name, not self.nav.door_is_open(door.name))
                self.sound(self.you, DOOR_NOISE)

    def moved(self, at, step):
        """All the physics there is: a body slides along walls. Short steps keep it from jumping a thin one."""
        at, parts = Vector2(at), math.ceil(step.length() / (0.5 * RADIUS * self.metre)) or 1
        for _ in range(parts):
            at = Vector2(self.nav.snap(at + step / parts))
        return at

    def step(self, dt, move, runs=False):
        self.time += dt
        self.you = self.moved(self.you, move and move.normalize() * (RUN if runs else SNEAK) * self.metre * dt)
        self.has_gold |= self.you.distance_to(self.gold) < ARMS_LENGTH * self.metre
        if move and self.time >= self.next_step:
            self.next_step = self.time + 0.4
            self.sound(self.you, RUN_NOISE if runs else SNEAK_NOISE)

        self.intents = self.squad.update(dt, self.guards, {"thief": self.you}, self.noises)
        self.noises = []
        self.barks |= {alert.bot: (self.time, BARKS[alert.kind]) for alert in self.squad.alerts if alert.kind in BARKS}
        for name, intent in self.intents.items():
            at = self.moved(self.guards[name].position, Vector2(intent.velocity) * dt)
            self.guards[name] = fc.Player(at, facing=intent.facing)
            if intent.shoot and self.time >= self.next_shot.get(name, 0):
                self.next_shot[name] = self.time + 0.8
                self.shots.append((self.time, at, at + Vector2(intent.aim) * at.distance_to(self.you)))
                self.health -= 0.25 * (self.shots[-1][2].distance_to(self.you) < RADIUS * self.metre)
        self.rings = [ring for ring in self.rings if ring[0] > self.time - 0.4]
        self.shots = [shot for shot in self.shots if shot[0] > self.time - 0.1]


class Screen:
    def __init__(self, level):
        left, bottom, right, top = level.bounds
        self.level, self.zoom = level, min(1200 / (right - left), 760 / (top - bottom))
        self.corner = Vector2(left, bottom if level.y_down else top)
        self.axes = Vector2(self.zoom, self.zoom if level.y_down else -self.zoom)
        self.window = pygame.display.set_mode((self.zoom * (right - left), self.zoom * (top - bottom)))
        self.font, self.ground = pygame.font.Font(None, 22), self.window.copy()
        self.ground.fill(WALL)
        for shape, colour in (level.floor.difference(level.walls), GROUND), (level.pits & level.floor, PIT):
            layer = pygame.Surface(self.ground.size)
            layer.set_colorkey("black")
            self.paint(layer, shape, colour)
            self.ground.blit(layer)

    def pixel(self, point):
        return (Vector2(*point) - self.corner).elementwise() * self.axes

    def point(self, pixel):
        return Vector2(pixel).elementwise() / self.axes + self.corner

    def paint(self, surface, shape, colour, width=0):
        """Fill a Shapely shape, with its holes black."""
        for polygon in sorted(getattr(shape, "geoms", [shape]), key=lambda part: -part.envelope.area):
            for k, ring in enumerate([polygon.exterior, *polygon.interiors] if polygon.area else []):
                pygame.draw.polygon(surface, "black" if k else colour, [self.pixel(p) for p in ring.coords], width)

    def disc(self, colour, at, metres, width=0):
        pygame.draw.circle(self.window, colour, self.pixel(at), max(2, metres * self.level.scale * self.zoom), width)

    def label(self, text, at, rise, colour, background=None):
        image = self.font.render(text, True, colour, background)
        self.window.blit(image, image.get_rect(center=self.pixel(at) - (0, rise)).clamp(self.window.get_rect()))

    def draw(self, heist, shows_belief):
        self.window.blit(self.ground)
        cone = {"within": SENSES["sight_range"] * heist.metre, "angle": SENSES["view_angle"]}
        for name, intent in heist.intents.items():
            view = heist.nav.visibility_polygon(heist.guards[name].position, facing=intent.facing, **cone)
            is_calm = intent.rule == "patrol" and intent.awareness == 0
            self.paint(self.window, view, CALM if is_calm else ALARMED if intent.awareness == 1 else WARY)
        for door in self.level.doors:
            self.paint(self.window, door.shape, DOOR, int(heist.nav.door_is_open(door.name)))
        for point, chance in zip(*heist.squad.belief("thief"), strict=True) if shows_belief and heist.intents else ():
            self.disc(GUESS, point, min(1.2, 4 * math.sqrt(chance)))
        for began, at, metres in heist.rings:
            self.disc(WALL, at, metres * (heist.time - began) / 0.4, 1)
        for _, start, end in heist.shots:
            pygame.draw.line(self.window, GUARD, self.pixel(start), self.pixel(end), 2)
        self.disc(YOU, heist.exit, ARMS_LENGTH, 2)
        self.disc(GOLD, heist.you if heist.has_gold else heist.gold, 0.8)
        self.disc(YOU, heist.you, 0.5)
        for name, intent in heist.intents.items():
            at, (said, bark) = heist.guards[name].position, heist.barks.get(name, (-math.inf, ""))
            if intent.awareness:
                self.label("!" if intent.awareness == 1 else "?" * math.ceil(3 * intent.awareness), at, 16, GUARD)
            if heist.time < said + 2:
                self.label(f" {bark} ", at, 34, WALL, "white")
            if shows_belief:
                self.label(f"{name}: {intent.rule}", at, -18, WALL, CALM)
        for guard in heist.guards.values():
            self.disc(GUARD, guard.position, 0.5)
        task = "Back to the ring." if heist.has_gold else "Get the gold."
        keys = "WASD sneak, Shift runs, click throws, E door, Tab belief, P replay, 1 2 3 restart"
        self.say(f"{heist.outcome or task}    Health {max(heist.health, 0):.0%}    Guards: {heist.skill}    {keys}")

    def say(self, text):
        self.window.blit(self.font.render(f" {text} ", True, "white", WALL), (4, 4))
        pygame.display.flip()


def main(source="keep"):
    ready, level = fc.warm_up("paths", "squads"), fc.load_level(source)
    pygame.font.init()
    pygame.display.set_caption("Hunt")
    screen, clock = Screen(level), pygame.Clock()
    while not ready.done():
        if pygame.event.peek(pygame.QUIT):
            return pygame.quit()
        screen.window.blit(screen.ground)
        screen.say("Getting ready. The first time, this takes a minute or two.")
        clock.tick(10)
    nav = fc.Navigator(level, RADIUS * level.scale)
    heist, shows_belief = Heist(nav), False
    while True:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return pygame.quit()
            shows_belief ^= key == pygame.K_TAB
            if key in SKILLS:
                heist = Heist(nav, SKILLS[key], seed=round(1000 * heist.time))
            elif key == pygame.K_p:
                fc.Replay(heist.squad).show()
            elif key == pygame.K_e:
                heist.work_door()
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                heist.throw(screen.point(event.pos))
        held, dt = pygame.key.get_pressed(), min(max(clock.tick(60), 1), 100) / 1000
        move = screen.point((held[pygame.K_d] - held[pygame.K_a], held[pygame.K_s] - held[pygame.K_w])) - screen.corner
        if not heist.outcome:
            heist.step(dt, move, held[pygame.K_LSHIFT] or held[pygame.K_RSHIFT])
        screen.draw(heist, shows_belief)


if __name__ == "__main__":
    main(*sys.argv[1:2])
