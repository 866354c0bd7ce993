"""A Squad of one plays Doom's deathmatch against seven of the game's own bots. See docs/doom.md.

    python -m pip install vizdoom
    python examples/doom.py --team commando --map map01 --minutes 3 --seed 1

The squad decides where to go, where to look and whom to shoot. This file describes the map to it, tells it what is on
the screen, and works the controls. Points on the ground are complex numbers here, in Doom's map units.
"""

import argparse
import cmath
import contextlib
import itertools
import json
import math
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import shapely
import vizdoom
from vizdoom import Button, GameVariable

import fieldcraft as fc


class Weapon(NamedTuple):
    name: str
    range: float  # metres
    strength: float
    speed: float = math.inf  # of its missile, in units a tic
    cost: int = 1  # rounds a shot


WEAPONS = {  # by Doom's slots
    2: Weapon("Pistol", 30, 1.0),
    3: Weapon("SuperShotgun", 20, 2.8, cost=2),
    4: Weapon("Chaingun", 40, 2.5),
    5: Weapon("RocketLauncher", 40, 2.2, speed=20),
    6: Weapon("PlasmaRifle", 40, 3.0, speed=25),
    7: Weapon("BFG9000", 30, 2.9, speed=25, cost=40),
}
PISTOL, LAUNCHER = WEAPONS[2], WEAPONS[5]
BUTTONS = ["MOVE_FORWARD_BACKWARD_DELTA", "MOVE_LEFT_RIGHT_DELTA", "TURN_LEFT_RIGHT_DELTA", "LOOK_UP_DOWN_DELTA"]
BUTTONS += ["ATTACK", *(f"SELECT_WEAPON{slot}" for slot in WEAPONS)]
RULES = "-host 1 -deathmatch +sv_forcerespawn 1 +sv_noautoaim 1 +sv_respawnprotect 1 +sv_spawnfarthest 1 +sv_nocrouch 1"

METRE, BLAST, DEPTH_STEP = 32, 128, 7  # in map units: a metre, a rocket's splash, and one step of the depth buffer
HEIGHT, STEP, SLIT = 56, 24, 8  # a player's height, the most that it climbs, and the least that it sees through
RADIUS = 20  # a player is a square of 32, whose corners stick out
FRICTION, FORWARD, SIDEWAYS = 29 / 32, 50, 40  # what a tic leaves of the speed; a running player's thrust, in 32nds
TICS, FRAME = 35, 2  # the game's tics in a second, and in one of our frames
BOTS, TURN_RATE, ITEM_RESPAWN = 7, 270, 30

SETTINGS = {"mode": "deathmatch", "combat": "tactical", "speed": 13, "view_angle": 90, "spot_time": 0}
POINT_BLANK = {"range": 2 * BLAST, "strength": 10}  # what an enemy is to one who would be caught in its own blast


def xy(point):
    return point.real, point.imag


def place(label):
    return complex(label.object_position_x, label.object_position_y)


@contextlib.contextmanager
def doom(map_name, seed, survey=False):
    """A local game with no window. Only a survey, which has no enemies in it, can list the sectors and objects."""
    game = vizdoom.DoomGame()
    game.load_config(str(Path(vizdoom.scenarios_path, "cig.cfg")))
    game.add_game_args(RULES)
    game.set_doom_map(map_name)
    game.set_seed(seed)
    game.set_mode(vizdoom.Mode.PLAYER)
    game.set_episode_timeout(0)
    game.set_window_visible(False)
    game.set_screen_resolution(vizdoom.ScreenResolution.RES_160X120)
    game.set_labels_buffer_enabled(True)
    game.set_depth_buffer_enabled(True)
    game.set_sectors_info_enabled(survey)
    game.set_objects_info_enabled(survey)
    game.set_available_buttons([getattr(Button, name) for name in BUTTONS])
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.chdir(folder):  # the engine leaves files where it starts
            game.init()
        try:
            yield game
        finally:
            game.close()


def build_level(sectors, objects, name):
    """Flatten a map. What stops a body but not the eye is a pit: a ledge, a window, a railing or a barrel."""
    floors, pits, walls, sides = [], [], [], defaultdict(list)
    for sector in sectors:
        lines = [shapely.LineString(sorted([(line.x1, line.y1), (line.x2, line.y2)])) for line in sector.lines]
        if sector.ceiling_height - sector.floor_height >= SLIT:
            floors.append(shapely.build_area(shapely.union_all(lines)))
        for shape, line in zip(lines, sector.lines, strict=True):
            sides[shape].append((sector.floor_height, sector.ceiling_height, line.is_blocking))
    for shape, both in sides.items():
        lows, highs, blocking = zip(*both, strict=True)
        opening = min(highs) - max(lows)
        if len(both) == 1 or opening < SLIT:
            walls.append(shape.buffer(1, cap_style="square"))
        elif any(blocking) or opening < HEIGHT or max(lows) - min(lows) > STEP:
            pits.append(shape.buffer(1, cap_style="square"))
    barrels = [thing for thing in objects if thing.name == "ExplosiveBarrel"]
    pits += [shapely.Point(thing.position_x, thing.position_y).buffer(10, cap_style="square") for thing in barrels]

    # Nobody should patrol or search the ground that cannot be reached.
    floor = shapely.union_all(floors)
    parts = sorted(shapely.get_parts(floor - shapely.union_all(walls + pits)), key=lambda part: part.area)
    return fc.Level(floor, walls, pits=pits + parts[:-1], name=name, scale=METRE)


def survey(map_name):
    """What a player who has learned the map knows: its ground, and where health and weapons appear."""
    with doom(map_name, 0, survey=True) as game:
        state = game.get_state()
    level, items = build_level(state.sectors, state.objects, map_name), defaultdict(list)
    kinds = {"Medikit": "health", "Stimpack": "health"} | {weapon.name: weapon.name for weapon in WEAPONS.values()}
    if not any(thing.category == "Weapon" for thing in state.objects):  # all are given a launcher, so rockets rearm
        kinds |= {"RocketAmmo": LAUNCHER.name, "RocketBox": LAUNCHER.name}
    for thing in state.objects:
        if thing.name in kinds and level.walkable.intersects(shapely.Point(thing.position_x, thing.position_y)):
            items[kinds[thing.name]].append(complex(thing.position_x, thing.position_y))
    return level, items


class Body:
    """The player's own state."""

    def __init__(self, game):
        def read(name):
            return game.get_game_variable(getattr(GameVariable, name))

        self.at, self.z = complex(read("POSITION_X"), read("POSITION_Y")), read("POSITION_Z")
        self.velocity = complex(read("VELOCITY_X"), read("VELOCITY_Y"))
        self.facing, self.pitch = cmath.rect(1, math.radians(read("ANGLE"))), read("PITCH")
        self.health, self.frags, self.deaths = (int(read(name)) for name in ("HEALTH", "FRAGCOUNT", "DEATHCOUNT"))
        self.loaded = {
            slot: weapon
            for slot, weapon in WEAPONS.items()
            if read(f"WEAPON{slot}") and read(f"AMMO{slot}") >= weapon.cost
        }
        self.weapon = self.loaded.get(read("SELECTED_WEAPON"), PISTOL)  # the weakest stands for none at all

    def player(self):
        health = max(self.health, 0) / 50  # a squad wants health packs up to 2, and Doom's stop at 100
        return fc.Player(xy(self.at), facing=xy(self.facing), health=health, weapon=self.weapon.name)


class Senses:
    """Turns the labels on the screen into what a squad is told of enemies and items."""

    def __init__(self, items):
        self.items, self.trodden = items, {}
        self.strangers = itertools.count(-1, -1)  # keys for enemies that have not been seen since they spawned
        self.keys = []  # the one seen longest ago comes first

    def enemies(self, labels, body):
        """The labels of those in view, and a Player or None for all seven. Doom renumbers a player at each death."""
        seen = {label.object_id: label for label in labels if label.object_category == "Player"}
        shown = {label.object_id for label in labels}  # corpses too
        self.keys = [key for key in self.keys if key not in shown] + list(seen)
        self.keys = ([next(self.strangers) for _ in range(BOTS - len(self.keys))] + self.keys)[-BOTS:]
        players, danger = dict.fromkeys(self.keys), POINT_BLANK if body.weapon == LAUNCHER else {}
        for key, label in seen.items():
            facing = cmath.rect(1, math.radians(label.object_angle))
            players[key] = fc.Player(xy(place(label)), facing=xy(facing), **danger)
        return seen, players

    def stock(self, labels, body, now):
        """Whether each item is there to take. One at the player's feet is below the screen, and is taken on trust.

        One that it has just trodden on is gone, or else was of no use to it.
        """
        shown = {place(label) for label in labels}
        spare = {weapon.name for weapon in body.loaded.values() if weapon != body.weapon}

        def is_there(kind, spot):
            apart = abs(spot - body.at)
            if apart < METRE:
                self.trodden[spot] = now
            is_fresh = now - self.trodden.get(spot, -math.inf) > (5 if spot in shown else ITEM_RESPAWN)
            return kind not in spare and is_fresh and (spot in shown or apart < 3 * METRE)

        return {kind: [is_there(kind, spot) for spot in spots] for kind, spots in self.items.items()}


def run(body, velocity):
    """The thrust, forward and to the right, that brings the player to a velocity in units a second."""
    wanted = velocity / TICS
    thrust = 32 * (wanted * (1 / FRICTION - 1) + (wanted - body.velocity) / (FRAME + 1)) / body.facing
    thrust /= max(1, abs(thrust.real) / FORWARD, abs(thrust.imag) / SIDEWAYS)
    return thrust.real, -thrust.imag


def aim(body, facing, target, depth):
    """The degrees to turn right and up in each tic, and whether to fire. A missile is aimed ahead of its target."""
    way, pitch = facing, 0.0
    if target:
        way, motion = place(target) - body.at, complex(target.object_velocity_x, target.object_velocity_y)
        lead = 0.7 * min(abs(way) / body.weapon.speed, 15)  # tics; nobody runs straight for long
        way += motion * lead + (motion - body.velocity) * FRAME
        pitch = math.degrees(math.atan2(body.z - target.object_position_z + 8, abs(way)))
    turn = complex(-math.degrees(cmath.phase(way / body.facing)), body.pitch - pitch)
    fire = bool(target) and math.radians(abs(turn)) * abs(way) < 2 * METRE
    if fire and body.weapon == LAUNCHER:  # the rocket leaves 8 tics from now, and must clear what is in the sights
        fire = DEPTH_STEP * int(depth[54:62, 72:88].min()) > BLAST + 8 * max(0, (body.velocity / body.facing).real)
    turn /= max(FRAME, abs(turn) * TICS / TURN_RATE)
    return turn.real, turn.imag, fire


def draw_weapon(body):
    """As in a match, a bot holds its strongest loaded weapon."""
    best = max(body.loaded.values(), key=lambda weapon: weapon.strength, default=None)
    return [weapon == best != body.weapon for weapon in WEAPONS.values()]


def play(team, map_name, minutes, seed, replay=None):
    """Returns the scores, and the player's state in each frame."""
    level, items = survey(map_name)
    squad = fc.Squad(
        fc.Navigator(level, RADIUS),
        team,
        items={kind: [xy(spot) for spot in spots] for kind, spots in items.items()},
        weapons={weapon.name: {"range": weapon.range, "strength": weapon.strength} for weapon in WEAPONS.values()},
        record=bool(replay),
        seed=seed,
        turn_rate=TURN_RATE,
        item_respawn=ITEM_RESPAWN,
        **SETTINGS,
    )
    with doom(map_name, seed) as game:
        for _ in range(BOTS):
            game.send_game_command("addbot")
        senses, track = Senses(items), [Body(game)]
        for tic in range(0, round(minutes * 60 * TICS), FRAME):
            body, state = track[-1], game.get_state()
            labels = [label for label in state.labels if label.value in state.labels_buffer]  # some are covered up
            seen, enemies = senses.enemies(labels, body)
            stock = senses.stock(labels, body, tic / TICS)
            intents = squad.update(FRAME / TICS, {0: body.player()}, enemies, sightings={0: list(seen)}, items=stock)
            legs = run(body, complex(*intents[0].velocity))
            arms = aim(body, complex(*intents[0].facing), seen.get(intents[0].shoot), state.depth_buffer)
            game.make_action([*legs, *arms, *draw_weapon(body)], FRAME)
            track.append(Body(game))
        frags, *others = game.get_server_state().players_frags[: 1 + BOTS]
    if replay:
        fc.Replay(squad).save(replay)
    return {"frags": frags, "deaths": track[-1].deaths, "others": others}, track


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--team", default="commando", help="a bundled team, a rule file, or file.py:Class")
    parser.add_argument("--map", default="map01", type=str.lower, choices=["map01", "map02"])
    parser.add_argument("--minutes", default=3.0, type=float, help="of the game's time")
    parser.add_argument("--seed", default=0, type=int)
    parser.add_argument("--replay", metavar="FILE", help="save what the squad knew and decided, for `fieldcraft view`")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    if not 0 < options.minutes < math.inf or not 0 <= options.seed < 2**32:
        parser.error("--minutes must be above 0, and --seed from 0 to 4294967295")
    try:
        scores, _ = play(options.team, options.map, options.minutes, options.seed, options.replay)
    except fc.FieldcraftError as error:
        parser.error(str(error))
    words = "{frags} frags and {deaths} deaths. The built-in bots' frags: {others}"
    print(json.dumps(scores) if options.json else words.format(**scores))


if __name__ == "__main__":
    main()
