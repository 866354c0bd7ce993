"""Hatchling runs this for `build_wheel.py` alone. Machine code serves one system, one Python and one Numba."""

import os
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        for file in map(Path, os.environ["FIELDCRAFT_WHEEL_KERNELS"].split(os.pathsep)):
            build_data["force_include"][str(file)] = f"fieldcraft/kernels/{file.parent.name}/{file.name}"
        build_data["dependencies"].append(f"numba=={os.environ['FIELDCRAFT_WHEEL_NUMBA']}")
        build_data.update(infer_tag=True, pure_python=False)
