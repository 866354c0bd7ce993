"""The manual's tables match the source."""

import re

from support.manual import rows

from fieldcraft.env import observation_names
from fieldcraft.env.rewards import TERMS


def test_it_lists_every_feature_in_order():
    listed = rows("docs/reference/learning.md", "Observations")
    names = [f"{group}.{name}" for group, (cell,) in listed.items() for name in re.findall(r"`(\w+)`", cell)]
    assert names == [name for name in observation_names(2, version=1) if not name.startswith(("enemy_1", "duel_1"))]
    assert [len(observation_names(5, version)) for version in (0, 1)] == [143, 178]


def test_it_lists_every_reward_term():
    assert tuple(rows("docs/reference/learning.md", "Rewards")) == TERMS
