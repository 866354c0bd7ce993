"""Reads and writes the cache folder, which can only cost time: a file that is damaged or unreadable counts as missing.

A file is MAGIC, a CRC-32 of its name and its content, and then the content.
"""

import functools
import logging
import os
import zlib
from pathlib import Path

import platformdirs

from fieldcraft.core.errors import FileError
from fieldcraft.core.files import write_atomically

MAGIC = b"fieldcraft cache 1\n"


def cache_directory() -> Path:
    chosen = os.environ.get("FIELDCRAFT_CACHE") or platformdirs.user_cache_dir("fieldcraft", appauthor=False)
    return Path(os.path.expanduser(chosen))  # noqa: PTH111, as Path's own raises where there is no home


def fetch(path: Path) -> memoryview | None:
    """What `keep` stored at `path`, or None."""
    try:
        data = memoryview(path.read_bytes())
    except OSError:
        return None
    content = data[len(MAGIC) + 4 :]
    return content if data[: len(MAGIC) + 4] == _header(path, content) else None


def keep(path: Path, content: bytes) -> bool:
    """Store `content`, whoever else is doing the same. Returns whether that could be done."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _header(path, content) + content)
    except (OSError, FileError):
        _complain(cache_directory())
        return False
    return True


def _header(path: Path, content: bytes | memoryview) -> bytes:
    """With the name in it, so that a file under another's name is not believed."""
    return MAGIC + zlib.crc32(content, zlib.crc32(path.name.encode())).to_bytes(4, "little")


@functools.cache
def _complain(folder: Path) -> None:
    logging.getLogger("fieldcraft").warning(
        "Fieldcraft cannot write to its cache, %s, so the next run will do this work again. "
        "Set FIELDCRAFT_CACHE to a folder that it can write to.",
        folder,
    )
