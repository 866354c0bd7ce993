import re
from pathlib import Path

from fieldcraft.tactics.footwork import USUAL_WEIGHTS
from fieldcraft.tactics.positioning.terms import TERMS
from fieldcraft.tactics.tactics import DEFAULT_WEIGHTS

PAGE = (Path(__file__).parents[2] / "docs" / "tactics.md").read_text(encoding="utf-8")


def test_the_examples_show_what_the_page_says(capsys):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(block, names)
    assert names["route"].exposed
    assert "'hidden': 1.0" in capsys.readouterr().out


def test_every_term_and_default_is_there():
    assert [term for term in TERMS if f"`{term}`" not in PAGE.split("| Term,")[1]] == []
    weights = [*DEFAULT_WEIGHTS.items(), *USUAL_WEIGHTS.items()]
    assert [name for name, value in weights if f"| `{name}` | {value:g} |" not in PAGE] == []
