from pathlib import Path

import pytest

LONG = "W" * 80
CELLS = """() => [...document.querySelectorAll(".scroll")].map((frame) => {
    const { left, width } = frame.getBoundingClientRect();
    const cells = [...frame.querySelectorAll("td")].map((cell) => cell.getBoundingClientRect());
    const [widest, tallest] = ["width", "height"].map((side) => Math.max(...cells.map((cell) => cell[side])));
    return { width, widest, tallest, overflow: frame.scrollWidth - frame.clientWidth, third: cells[2].right - left };
})"""


@pytest.mark.parametrize("width", [340, 700, 1280])
def test_long_names_and_narrow_windows_leave_the_tables_readable(command, visit, width):
    Path("long.toml").write_text(f'name = "{LONG}"\nextends = "rookie"')
    Path("broken.toml").write_text("rule = 3")
    options = ("--level", "keep", "--level", "marsh", "--seeds", 1, "--workers", 1, "--set", "time_limit=1")
    command("tournament", ".", "regular", *options, "--report", "r.html", "--db", f"{LONG}.db")
    page = visit(Path("r.html").absolute(), size=(width, 800), ready=False)
    page.click("text=All matches")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    tables = page.evaluate(CELLS)
    assert len(tables) == 6
    assert tables[0]["third"] <= tables[0]["width"]  # the rating is in sight beside the name
    for table in tables:
        assert table["widest"] < 0.8 * table["width"]
        assert table["tallest"] < 300
        assert width < 1280 or table["overflow"] == 0
    assert LONG in page.inner_text(".standings >> nth=0")
