"""Hashes the source, which tells whether something stored was made by other code."""

import functools
import hashlib
import os
import re
import sys
import time
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^ *from (fieldcraft[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_STARTED = time.time()


@functools.cache
def _source(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if not module.startswith("fieldcraft."):
        path = Path(getattr(sys.modules.get(module), "__file__", None) or path)
    try:
        text, changed = path.read_bytes(), path.stat().st_mtime
    except OSError:
        return b""  # a package, or a name that is no module
    # After an upgrade under a running program, the file may not be the code that was imported. Then nothing matches.
    return text + os.urandom(8) if _STARTED < changed <= time.time() else text


@functools.cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for parent, names in _IMPORT.findall(_source(module)):
        if parent != b"fieldcraft" and _source(parent.decode()):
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
