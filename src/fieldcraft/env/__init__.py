"""Reinforcement-learning environments. They need the `rl` extra.

`parallel_env` is PettingZoo's kind, `gym_env` is Gymnasium's, and `batch_env` steps many matches at once. `observe` and
`commands` let a trained policy play as a Python team, and `observation_names` says what an observation holds.
"""

from fieldcraft.core.extras import require as _require

_gymnasium = _require("gymnasium", "rl", "fieldcraft.env")
_pettingzoo = _require("pettingzoo", "rl", "fieldcraft.env")

from fieldcraft.env.batch import batch_env  # noqa: E402
from fieldcraft.env.encoder import commands, observe  # noqa: E402
from fieldcraft.env.features import VERSIONS as _VERSIONS  # noqa: E402
from fieldcraft.env.features import observation_names  # noqa: E402
from fieldcraft.env.parallel import parallel_env  # noqa: E402
from fieldcraft.env.single import GYMNASIUM_ID as _ID  # noqa: E402
from fieldcraft.env.single import gym_env  # noqa: E402

__all__ = ["batch_env", "commands", "gym_env", "observation_names", "observe", "parallel_env"]

for _version in _VERSIONS:
    _id, _options = _ID.format(_version), {"version": _version}
    if _id not in _gymnasium.registry:
        _gymnasium.register(
            _id, "fieldcraft.env.single:GymEnv", vector_entry_point="fieldcraft.env.batch:vector_env", kwargs=_options
        )
    if hasattr(_pettingzoo, "parallel_registry") and _id not in _pettingzoo.parallel_registry:  # older ones have none
        _pettingzoo.register("parallel", _id, parallel_env, kwargs=_options)
