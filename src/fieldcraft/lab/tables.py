"""Tables, for a terminal and for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from fieldcraft.core.files import PathLike, write_atomically

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NOT_TEXT = re.compile(
    rf"\s*([=+\-@＝＋－＠].*|[\d$€£(.][\d\s.,:/%()+\-]*(e[+-]?\d+|[ap]m)?|true|false|{_MONTH}[\s/-]*\d+|\d+[\s/-]*{_MONTH})\s*",
    re.IGNORECASE | re.DOTALL,
)


def text_table(heads: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Aligned columns: the first `left` of them to the left, the others to the right."""
    lines = [list(heads), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column < left else gap + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def write_csv(path: PathLike, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would interpret gets an apostrophe before it."""
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(heads)
    writer.writerows([f"'{c}" if isinstance(c, str) and _NOT_TEXT.fullmatch(c) else c for c in row] for row in rows)
    text = stream.getvalue()
    write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig", "replace"))  # Excel needs the mark
