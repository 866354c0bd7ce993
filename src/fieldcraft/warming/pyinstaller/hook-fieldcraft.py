"""Has a frozen program carry Fieldcraft's data files, and its kernels compiled for any processor of this family."""

from pathlib import Path
from typing import Any

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, get_hook_config, logger

from fieldcraft.jit.decorators import IS_FALLBACK, TESTED_NUMBA
from fieldcraft.jit.kernel_cache import CARRIED
from fieldcraft.warming.background import portable_kernels
from fieldcraft.warming.parts import PARTS, chosen_parts

module_collection_mode = "pyz+py"  # kernels are found by a hash of the source
datas = collect_data_files("fieldcraft", excludes=[CARRIED.name])  # of a wheel's kernels, only the chosen parts
hiddenimports = collect_submodules("fieldcraft.levels.formats") + collect_submodules("fieldcraft.jit")  # by name


def hook(api: Any) -> None:
    parts = get_hook_config(api, "fieldcraft", "parts")
    if parts is None:
        parts = [part for part in PARTS if part != "env"]
    if parts and IS_FALLBACK:
        logger.warning("Fieldcraft: no kernels are packed, so players will wait. Build with Numba %s.", TESTED_NUMBA)
    elif parts:
        logger.info("Fieldcraft: compiling %s. The first time, this takes a few minutes.", ", ".join(parts))
        files = portable_kernels(chosen_parts(parts))
        api.add_datas([(str(file), str(Path("fieldcraft", CARRIED.name, file.parent.name))) for file in files])
