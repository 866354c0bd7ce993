"""Writes tables: with Rich for a terminal, and as CSV that a spreadsheet cannot misread."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from rich.box import Box
from rich.console import Console
from rich.table import Column, Table

from fieldcraft.core.files import PathLike, write_atomically

_RULE = Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)  # a line under the heads, which any console can show
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NOT_TEXT = re.compile(
    rf"\s*([=+\-@＝＋－＠].*|[\d$€£(.][\d\s.,:/%()+\-]*(e[+-]?\d+|[ap]m)?|true|false|{_MONTH}[\s/-]*\d+|\d+[\s/-]*{_MONTH})\s*",
    re.IGNORECASE | re.DOTALL,
)


def text_table(heads: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Aligned columns: the first `left` of them to the left, the others to the right. Empty heads are left out."""
    columns = (Column(head, justify="left" if k < left else "right") for k, head in enumerate(heads))
    table = Table(*columns, box=_RULE, show_edge=False, show_header=any(heads), pad_edge=False, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*map(str, row))
    page = io.StringIO()  # so wide that nothing wraps, and with no markup, so that names stay as they are
    Console(file=page, width=10**5, color_system=None, markup=False, emoji=False, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def write_csv(path: PathLike, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would interpret gets an apostrophe before it."""
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(heads)
    writer.writerows([f"'{c}" if isinstance(c, str) and _NOT_TEXT.fullmatch(c) else c for c in row] for row in rows)
    text = stream.getvalue()
    write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig", "replace"))  # Excel needs the mark
