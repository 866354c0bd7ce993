"""Reads users' files in whatever encoding they were saved, and writes files atomically."""

import contextlib
import math
import os
import secrets
import time
from pathlib import Path

from fieldcraft.core.errors import FileError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # the last fits any bytes
_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5)


def read_bytes(path: PathLike, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe or a device
            data = b"" if size > limit else file.read(size or limit + 1)
    except FileNotFoundError:
        raise FileError(f"{path}: there is no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    if max(size, len(data)) > limit:
        raise FileError(f"{path}: the file is larger than the limit of {limit / 2**20:g} MB.")
    return data


def decode_text(data: bytes) -> str:
    """Text with plain newlines, from the first of `_ENCODINGS` that fits. UTF-16 needs its byte-order mark."""
    from charset_normalizer import from_bytes

    # A sample of one byte and no threshold turn off the library's statistics, which misjudge short files.
    readings = from_bytes(data, 1, 1, math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return str(readings.best()).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: PathLike, limit: int = MAX_FILE_BYTES) -> str:
    return decode_text(read_bytes(path, limit))


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Afterwards `path` holds either all of `content` or whatever it held before."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".fieldcraft-{secrets.token_hex(6)}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target)
    except FileNotFoundError:
        raise FileError(f"{path}: cannot be written, because its folder does not exist. Make it first.") from None
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses while another process, be it only a virus scanner, has either file open."""
    for pause in _RETRY_SECONDS:
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    draft.replace(target)
