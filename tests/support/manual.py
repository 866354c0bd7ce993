"""Reading the manual's pages."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]

# A fenced block, perhaps after a comment that says why it is not run; or an indented one.
_BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n)+)", re.MULTILINE)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    """In order: the language, the text, and whether it is to be run."""
    return [
        (language or "sh", fenced or textwrap.dedent(indented), not excuse)
        for excuse, language, fenced, indented in _BLOCK.findall(text_of(page))
    ]


def rows(page, heading):
    """The cells of the table rows under a heading that begin with a name in backticks, by that name."""
    section = text_of(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return {name: rest.split(" | ") for name, rest in re.findall(r"^\| `(\w+)` \| (.*) \|$", section, re.MULTILINE)}
