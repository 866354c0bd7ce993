"""Stores the pages for which nobody has named a file, and opens pages in a browser."""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from fieldcraft.core.cache import cache_directory
from fieldcraft.core.errors import FileError
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.core.system import DETACHED, can_start_python

_PAGES_KEPT = 30
_FOLDER = "fieldcraft-pages"
_OUR_PAGES = f"*-{8 * '[0-9a-f]'}.html"  # a page that the user has renamed or put there is never deleted
_TEXT_BROWSERS = re.compile(r"\b(lynx|w3m|e?links2?|www-browser)\b")


def keep_page(page: str, name: str) -> Path:
    """Write a page among the latest few, in the first of `_folders` that takes it."""
    stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "page"
    file = f"{stem}-{hashlib.sha256(page.encode()).hexdigest()[:8]}.html"
    for folder in _folders():
        with contextlib.suppress(OSError, FileError):
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / file, page)
            break
    else:
        raise FileError("No folder would take the page. Name a file for it, or set FIELDCRAFT_PAGES to a folder.")
    with contextlib.suppress(OSError):  # another process may be tidying too
        for old in sorted(folder.glob(_OUR_PAGES), key=os.path.getmtime)[:-_PAGES_KEPT]:
            old.unlink()
    return folder / file


def _folders() -> Iterator[Path]:
    """On Linux a browser from Snap or Flatpak may read neither hidden folders nor /tmp, but both may read Downloads."""
    if chosen := os.environ.get("FIELDCRAFT_PAGES"):
        yield Path(os.path.expanduser(chosen), _FOLDER).absolute()  # noqa: PTH111, as Path's own can raise
    cache = cache_directory().absolute()
    is_hidden = any(part.startswith(".") for part in cache.resolve().parts)
    if sys.platform != "linux" or (os.environ.get("FIELDCRAFT_CACHE") and not is_hidden):
        yield cache / "pages"
    for parent in (platformdirs.user_downloads_dir(), os.path.expanduser("~"), "."):  # noqa: PTH111
        if os.path.isdir(parent):  # noqa: PTH112, likewise
            yield Path(parent, _FOLDER).absolute()
    with contextlib.suppress(OSError):
        yield Path(tempfile.mkdtemp(prefix="fieldcraft-"))


def open_page(path: PathLike) -> bool:
    """Ask for the page in a graphical browser, without waiting. Returns false where there can be none."""
    return open_address(Path(path).resolve().as_uri())


def open_address(address: str) -> bool:
    """As `open_page`, for a URL."""
    # Python falls back on text browsers only where TERM is set.
    environment = {key: value for key, value in os.environ.items() if key != "TERM"}
    if _TEXT_BROWSERS.search(environment.get("BROWSER", "")):
        del environment["BROWSER"]
    has_desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in environment
    if not has_desktop and not any(map(environment.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        return False
    if not can_start_python():
        return webbrowser.open(address, new=2)
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
    quiet = subprocess.DEVNULL
    try:
        opener = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, **DETACHED)
    except OSError:
        return False
    opener.returncode = 0  # it is meant to outlive us; without this, Python warns that it is still running
    return True
