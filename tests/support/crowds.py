"""Scenes that jam other crowds, and a way to run one and measure it."""

from dataclasses import dataclass

import numpy as np
import shapely
from support import scenes

import fieldcraft as fc

RADIUS, SPEED = 0.4, 3.0


@dataclass
class Scene:
    level: fc.Level
    starts: np.ndarray
    goals: np.ndarray
    groups: list


def block(count, columns, x, y, gap=1.1):
    k = np.arange(count)
    return np.column_stack([x + k // columns * gap, y + (k % columns - (columns - 1) / 2) * gap])


def open_field():
    return fc.Level(shapely.box(-20, -20, 20, 20))


def head_on():
    ends = np.array([(-8.0, 0.0), (8.0, 0.0)])
    return Scene(open_field(), ends, ends[::-1], [None, None])


def circle(count=50):
    angles = 2 * np.pi * np.arange(count) / count
    ring = 12 * np.column_stack([np.cos(angles), np.sin(angles)])
    return Scene(open_field(), ring, -ring, [None] * count)


def door(count=30):
    half = 1.5 * RADIUS
    level = fc.Level(shapely.box(-15, -8, 15, 8), [shapely.box(-0.5, half, 0.5, 8), shapely.box(-0.5, -8, 0.5, -half)])
    return Scene(level, block(count, 6, -11, 0), block(count, 6, 7, 0, 1.3), ["squad"] * count)


def corridor(count=10):
    half = 3 * RADIUS
    level = fc.Level(shapely.box(-18, -6, 18, 6), [shapely.box(-8, half, 8, 6), shapely.box(-8, -6, 8, -half)])
    west, east = block(count, 3, -15, 0), block(count, 3, 11.7, 0)
    return Scene(level, np.vstack([west, east]), np.vstack([east, west]), ["east"] * count + ["west"] * count)


def closed_corridor(count=10):
    """No room at either end: latecomers must squeeze past those who have arrived."""
    level = fc.Level(shapely.box(-18, -3 * RADIUS, 18, 3 * RADIUS))
    west, east = block(count, 2, -16, 0), block(count, 2, 11.6, 0)
    return Scene(level, np.vstack([west, east]), np.vstack([east, west]), ["east"] * count + ["west"] * count)


def two_way_door(count=8):
    scene = door(count)
    west, east = block(count, 4, -7, 0), block(count, 4, 6, 0)
    return Scene(scene.level, np.vstack([west, east]), np.vstack([east, west]), [1] * count + [2] * count)


def one_point(count=20):
    return Scene(open_field(), block(count, 5, -15, 0, 1.5), np.tile((8.0, 0.0), (count, 1)), ["squad"] * count)


def one_spot(count=20):
    return Scene(open_field(), np.zeros((count, 2)), block(count, 5, 8, 0, 1.5), [None] * count)


SCENES = [head_on, circle, door, corridor, closed_corridor, two_way_door, one_point, one_spot]


def populate(scene, jitter_seed=None, **options):
    crowd = fc.Crowd(fc.Navigator(scene.level, RADIUS), **options)
    starts = scene.starts
    if jitter_seed is not None:
        starts = starts + np.random.default_rng(jitter_seed).uniform(-0.1, 0.1, starts.shape)
    for start, goal, group in zip(starts, scene.goals, scene.groups, strict=True):
        crowd.set_goal(crowd.add(start, speed=SPEED, group=group), goal)
    return crowd


def run(crowd, dt=0.05, seconds=90):
    """The tracks, [step, agent, xy], until everybody has arrived."""
    tracks = [crowd.positions]
    while len(tracks) * dt < seconds and not crowd.arrived.all():
        crowd.step(dt)
        tracks.append(crowd.positions)
    return np.array(tracks)


def deepest_overlap(tracks, radii=RADIUS):
    """As a share of the smaller radius, over all steps."""
    radii = np.broadcast_to(radii, tracks.shape[1])
    i, j = np.triu_indices(len(radii), 1)
    apart = np.linalg.norm(tracks[:, i] - tracks[:, j], axis=-1)
    return ((radii[i] + radii[j] - apart) / np.minimum(radii[i], radii[j])).max()


def least_clearance(level, tracks):
    points = shapely.points(tracks.reshape(-1, 2))
    return np.where(shapely.intersects(level.walkable, points), 1, -1) * shapely.distance(
        level.walkable.boundary, points
    )


def reversals(tracks):
    """Sharp turns between one step and the next, for each agent and second of 20 steps."""
    steps = np.diff(tracks, axis=0)
    lengths = np.linalg.norm(steps, axis=-1)
    visible = (lengths[1:] > 0.05 * RADIUS) & (lengths[:-1] > 0.05 * RADIUS)
    return 20 * (visible & ((steps[1:] * steps[:-1]).sum(-1) < 0)).mean()


class Frame:
    """Turns and scales a scene, so that no test depends on axes or on metres."""

    def __init__(self, degrees=0.0, scale=1.0):
        self.scale, self._turn = scale, scale * np.exp(1j * np.radians(degrees))

    def __call__(self, points):
        return self._times(points, self._turn)

    def back(self, points):
        return self._times(points, 1 / self._turn)

    def shape(self, shape):
        return shapely.transform(shape, self)

    def crowd(self, floor, walls=(), radius=RADIUS, **options):
        level = fc.Level(self.shape(floor), [self.shape(wall) for wall in walls])
        return fc.Crowd(fc.Navigator(level, radius * self.scale), **options)

    def add(self, crowd, points, speed=SPEED, radius=RADIUS, **options):
        return [crowd.add(p, speed=speed * self.scale, radius=radius * self.scale, **options) for p in self(points)]

    @staticmethod
    def _times(points, factor):
        turned = np.asarray(points, float) @ (1, 1j) * factor
        return np.stack([turned.real, turned.imag], axis=-1)

    def __repr__(self):
        return f"{np.degrees(np.angle(self._turn)):.0f}deg-x{self.scale:g}"


FRAMES = [Frame(), Frame(37, 32), Frame(200, 0.5)]


def wall_with_doors(middles, width, thickness=1.0, reach=25):
    """A wall along x = 0."""
    doors = shapely.union_all([shapely.box(-thickness, y - width / 2, thickness, y + width / 2) for y in middles])
    return shapely.box(-thickness / 2, -reach, thickness / 2, reach).difference(doors)


def seconds_until(crowd, is_done, dt=0.1, limit=120):
    """Infinite if that takes longer than `limit`."""
    for step in range(round(limit / dt)):
        if is_done():
            return step * dt
        crowd.step(dt)
    return np.inf


def settle(crowd, limit=120):
    return seconds_until(crowd, lambda: crowd.arrived.all(), 0.5, limit)


def statuses(crowd):
    return np.array([crowd.status(agent) for agent in crowd.agents])


def at(z, points):
    return np.column_stack([points, np.full(len(points), z)])


def cross_the_building():
    """Fifty agents go down and fifty up. Returns the crowd, and by [step, agent] the tracks and the kind of link."""
    crowd = fc.Crowd(fc.Navigator(scenes.building(max_drop=3.5, links=(scenes.LIFT,)), RADIUS))
    crowd.configure_links("lift", capacity=4)
    for starts, goal in ((at(6, block(50, 10, 2, 10)), (36, 15, 0)), (at(0, block(50, 10, 34, 6)), (4, 10, 6))):
        crowd.send([crowd.add(start, speed=3.0) for start in starts], goal)
    tracks, kinds = [], []
    while len(tracks) < 1800 and not crowd.arrived.all():
        crowd.step(0.1)
        crossings = crowd.crossings
        tracks.append(crowd.positions)
        kinds.append([crossings[agent].kind if agent in crossings else "" for agent in crowd.agents])
    return crowd, np.array(tracks), np.array(kinds)
