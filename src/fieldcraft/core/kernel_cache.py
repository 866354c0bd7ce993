"""Where compiled kernels are kept.

Numba's own cache misses an edit to a helper in another file, and wants to write beside the source. This one names its
folder after a hash of the entry point's module and all that it imports, under the user's cache directory.
"""

import contextlib
import functools
import hashlib
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache, NullCache

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (fieldcraft[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

log = logging.getLogger("fieldcraft")


def cache_directory() -> Path:
    return Path(os.environ.get("FIELDCRAFT_CACHE") or platformdirs.user_cache_dir("fieldcraft", appauthor=False))


@functools.cache
def _source(module: str) -> bytes:
    try:
        return _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    except OSError:
        return b""  # a package, or a name that is no module


@functools.cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for parent, names in _IMPORT.findall(_source(module)):
        if _source(parent.decode()):
            found.add(parent.decode())
        else:
            found.update(f"{parent.decode()}.{name}" for name in re.findall(r"\w+", names.decode()))
    return frozenset(found)


@functools.cache
def source_digest(module: str) -> str:
    """A hash of `module` and of every Fieldcraft module that it imports, directly or not."""
    seen, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in seen:
            seen.add(name)
            waiting.extend(_imports(name))
    return hashlib.sha256(b"\0".join(_source(name) for name in sorted(seen))).hexdigest()[:16]


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling Fieldcraft's kernels to machine code. This happens once, and can take up to a minute ...")


class KernelCache(NullCache):  # type: ignore[misc]
    """A cache that can only cost time: where it is damaged or cannot be written, the kernel is compiled again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def _folder(self) -> Path:
        version = sys.modules["fieldcraft"].__version__  # all there is to go by in a frozen program
        checks = "-checked" if numba.config.BOUNDSCHECK else ""
        name = f"{self._function.__name__}-{source_digest(self._function.__module__)}{checks}"
        return cache_directory() / "kernels" / f"{version}-numba{numba.__version__}" / name

    @functools.cached_property
    def _disk(self) -> Any:
        self._folder.mkdir(parents=True, exist_ok=True)
        saved, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
        try:
            return FunctionCache(self._function)  # reads the folder here, once; other code's cache stays its own
        finally:
            numba.config.CACHE_DIR = saved

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = self._disk.load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            shutil.rmtree(self._folder, ignore_errors=True)
            loaded = None
        if loaded is None:
            _announce_compiling()
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            self._disk.save_overload(signature, compiled)
