"""Playing the environments."""

import numpy as np
import shapely
from gymnasium.utils.env_checker import data_equivalence

import fieldcraft as fc
from fieldcraft.env import observation_names

# So small that bots which act by lot meet, and episodes end in every way.
YARD = fc.Level(
    shapely.box(0, 0, 16, 10),
    [shapely.box(5, 3, 6, 7), shapely.box(10, 3, 11, 7)],
    bases={"red": (2, 5), "blue": (14, 5)},
    flag=(8, 5),
)


def sampler(env, seed=0):
    """A function that draws an action for each agent."""
    for k, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(100 * seed + k)
    return lambda: {agent: env.action_space(agent).sample() for agent in env.possible_agents}


def trajectory(env, steps, seed=0):
    """All that the environment returns for actions drawn by lot, through as many episodes as it takes."""
    draw, seen = sampler(env, seed), []
    for _ in range(steps):
        seen.append((env.step(draw()) if env.agents else env.reset(), env.state()))
    return tuple(seen)


def same(a, b):
    return data_equivalence(a, b, exact=True)


_NAMES = {len(names): names for size in range(1, 10) for names in (observation_names(size, k) for k in (0, 1))}


def named(observation):
    return dict(zip(_NAMES[len(observation)], observation.tolist(), strict=True))


def follow(observation, place):
    """The action that walks along the path to a place, and turns to face that way."""
    seen = named(observation)
    ahead, left = seen[f"path_to_{place}.ahead"], seen[f"path_to_{place}.left"]
    return np.array([ahead, left, np.clip(2 * np.arctan2(left, ahead), -1, 1), -1])


class Rusher(fc.Team):
    """It has state and draws lots, as a copy must carry both."""

    def __init__(self):
        self.calls = 0

    def on_trigger(self, view):
        self.calls += 1
        for bot in view.allies:
            if bot.sees and (self.calls % 3 or view.random.random() < 0.5):
                yield fc.Order(bot, "attack", bot.sees[0])
            else:
                yield fc.Order(bot, "move", "base" if bot.carrying else "flag")
