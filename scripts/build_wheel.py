"""Compiles every kernel for any processor of this family, and packs them with the source. `scripts/wheel` runs this."""

import logging
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "src"))  # the kernels must come from the source that is packed, whatever is installed

from fieldcraft.core.errors import FieldcraftError  # noqa: E402
from fieldcraft.warming.background import portable_kernels  # noqa: E402
from fieldcraft.warming.parts import PARTS  # noqa: E402

logging.basicConfig(format="%(message)s")
logging.getLogger("fieldcraft").setLevel(logging.INFO)
try:
    files = portable_kernels(list(PARTS))
except FieldcraftError as error:
    sys.exit(f"error: {error}")
for_the_hook = {
    "HATCH_BUILD_HOOK_ENABLE_CUSTOM": "true",
    "FIELDCRAFT_WHEEL_KERNELS": os.pathsep.join(map(str, files)),
    "FIELDCRAFT_WHEEL_NUMBA": version("numba"),
}
pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
command = *pip, "wheel", "--no-deps", "--wheel-dir", sys.argv[1], ROOT
if status := subprocess.run(command, env=os.environ | for_the_hook, check=False).returncode:
    sys.exit(status)
print(max(Path(sys.argv[1]).glob("fieldcraft-*.whl"), key=os.path.getmtime))
