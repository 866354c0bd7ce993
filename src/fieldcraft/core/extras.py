"""Imports optional dependencies, or gives the command that installs them."""

import contextlib
import sys
from importlib import import_module
from typing import Any

from fieldcraft.core.errors import FieldcraftError
from fieldcraft.core.system import shell_word

# As in pyproject.toml, which a test checks. The remedy names these and never Fieldcraft itself: that works however it
# was installed, and cannot fetch some other package of the same name.
EXTRAS = {
    "cluster": ["distributed>=2024.8"],
    "lab": ["cmaes>=0.12", "matplotlib>=3.8.4"],
    "rl": ["gymnasium>=1.1", "pettingzoo>=1.25"],
}


class MissingExtraError(FieldcraftError, ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, which comes with `extra`. `purpose` starts the sentence that says it is missing."""
    try:
        return import_module(module)
    except ImportError as error:
        missing = error.name or module
        remedy = f"Run: {install_command(EXTRAS[extra])}"
        if getattr(sys, "frozen", False):
            remedy = "This program was built without it."
        message = f"{purpose} needs {missing}, from Fieldcraft's [{extra}] extra, which is not installed. {remedy}"
        raise MissingExtraError(message, name=missing) from None


def install_command(requirements: list[str]) -> str:
    """A shell command that installs `requirements` into the environment that is running."""
    python = shell_word(sys.executable or "python")
    wanted = " ".join(f'"{requirement}"' for requirement in requirements)  # the quotes that every shell understands
    return f"uv pip install --python {python} {wanted}" if _made_by_uv() else f"{python} -m pip install {wanted}"


def _made_by_uv() -> bool:
    """Its environments have no pip."""
    from importlib import metadata

    with contextlib.suppress(metadata.PackageNotFoundError):
        return (metadata.distribution("fieldcraft").read_text("INSTALLER") or "").strip() == "uv"
    return False
