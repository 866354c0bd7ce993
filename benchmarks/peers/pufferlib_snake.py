"""PufferLib's Snake, stepped for as many seconds as each line of stdin says. It prints agent steps a second.

PufferLib pins versions of NumPy and Gymnasium that Fieldcraft cannot use, so this runs in an environment of its own:

    python -m venv puffer
    puffer/bin/pip install "numpy<2" gymnasium==0.29.1 gym==0.23
    puffer/bin/pip install --no-deps pufferlib==2.0.2
    FIELDCRAFT_PUFFERLIB_PYTHON=puffer/bin/python python -m benchmarks env:pufferlib

That is the latest release that has its environments compiled. Its MOBA lacks the map that it needs.
"""

import importlib.util
import itertools
import os
import sys
import time

import numpy as np

# The package's own __init__ imports a module that the wheel leaves out, so it is registered without being run.
sys.modules["pufferlib.ocean"] = importlib.util.module_from_spec(importlib.util.find_spec("pufferlib.ocean"))
# Its C function `step` has the name of one in glibc, which the loader would call instead: then no snake ever moves.
sys.setdlopenflags(sys.getdlopenflags() | getattr(os, "RTLD_DEEPBIND", 0))

from pufferlib.ocean.snake.snake import Snake  # noqa: E402

games, players = map(int, sys.argv[1:])
env = Snake(widths=games * [64], heights=games * [64], num_snakes=games * [players], num_food=games * [64])
env.reset()
drawn = itertools.cycle(np.random.default_rng(0).integers(0, 4, (251, env.num_agents)))
before = env.observations.copy()
assert (env.step(next(drawn))[0] != before).any(axis=(1, 2)).mean() > 0.5, "the snakes do not move"
for line in sys.stdin:
    began, count = time.process_time(), 0
    while time.process_time() - began < float(line):
        count += sum(len(env.step(next(drawn))[0]) for _ in range(10))
    print(count / (time.process_time() - began), flush=True)
