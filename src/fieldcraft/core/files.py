"""Reading users' files forgivingly and writing them atomically."""

import codecs
import contextlib
import os
import secrets
from pathlib import Path

from fieldcraft.core.errors import FileError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20


def read_bytes(path: PathLike, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            too_big = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_big else file.read(limit + 1)
    except FileNotFoundError:
        raise FileError(f"{path}: there is no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    if too_big or len(data) > limit:
        raise FileError(f"{path}: the file is larger than the limit of {limit / 2**20:g} MB.")
    return data


def decode_text(data: bytes) -> str:
    """Text with plain newlines, from UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
        draft.replace(target)
    except FileNotFoundError:
        raise FileError(f"{path}: cannot be written, because its folder does not exist. Make it first.") from None
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
