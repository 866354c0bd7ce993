"""What replays cost: recording, the files' sizes, `fieldcraft play` from start to end, and drawing a frame.

    python -m benchmarks.viewer [replays] [frames]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, generated levels stand in. Frames are drawn in
headless Chromium, which must be on PATH, at 1440 × 900 and without a graphics card.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import fieldcraft as fc

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
LARGE = "Iron Harvest" if DATA else "random:1:outdoor:200x200"
LEVELS = {"keep": "keep"} | (
    {"den312d": f"{DATA}/movingai/den312d.map", LARGE: f"{DATA}/mesh/scene_mp_2p_01.mesh"} if DATA else {LARGE: LARGE}
)
SEEDS, ROUNDS = 20, 3
EVERY_LAYER = "cones,trails,routes,threat,exposure,axis,chokes,mesh"
VIEWS = {
    "as it opens": ("", False),
    "panning": ("", True),
    "a bot selected": ("&bot=2", False),
    "every layer, fog and a bot selected": (f"&bot=2&team=red&layers={EVERY_LAYER}", False),
}

# A frame is a new tick with its panels, the map, and the layout. Reading a pixel back makes the canvas finish.
FRAMES = """async (pans) => {
    const { player, recording, view } = fieldcraft;
    const times = [];
    for (let tick = 0; tick < recording.ticks; tick++) {
        await new Promise(requestAnimationFrame);
        const began = performance.now();
        player.seek(tick + 0.5);
        if (pans) view.pan(6 * Math.cos(tick / 20), 6 * Math.sin(tick / 20));
        view.draw();
        view.ctx.getImageData(0, 0, 1, 1);
        document.body.getBoundingClientRect();
        times.push(performance.now() - began);
    }
    return times;
}"""


def played(level, record, **settings):
    match = fc.Match(level, record=record, **settings)
    match.run()
    return match


def restless(level):
    """A match that runs to the time limit, in which every bot is sent somewhere new twice a second."""
    match = fc.Match(level, record=True, carrier_speed=0.01, return_distance=0.5)
    goals = iter(fc.Navigator(level, 0.4).random_points(6000, near=match.flag, within=50, seed=0))
    while not match.done:
        for bot in range(match.tick % 5, 10, 5):
            match.order(bot, "move", next(goals))
        match.step()
    assert match.tick == 3000
    return match


def recording_cost(level):
    """Time with recording over time without, and the same with each `Replay` made too."""
    ways = [lambda seed: played(level, False, seed=seed), lambda seed: played(level, True, seed=seed)]
    ways.append(lambda seed: fc.Replay(played(level, True, seed=seed)))
    times, hashes = np.empty((ROUNDS, SEEDS, len(ways))), set()
    for index in np.ndindex(times.shape):
        began = time.process_time()
        made = ways[index[2]](index[1])
        times[index] = time.process_time() - began
        hashes.add((index[1], made.result.hash))
    assert len(hashes) == SEEDS, "recording changed a hash"
    plain, *others = times.min(axis=0).sum(axis=0)
    return [other / plain for other in others]


def sizes(match, folder):
    for name in ("match.replay", "match.html"):
        fc.Replay(match).save(folder / name)
        yield f"{(folder / name).stat().st_size / 1e3:,.0f} kB"


def command_seconds(source, folder):
    command = [sys.executable, "-m", "fieldcraft", "play", source, "--no-open", "--replay", folder / "play.html"]
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def replays(folder):
    print("| Level | Recording | With the `Replay` | Replay file | Page | Page, 300 s restless | `fieldcraft play` |")
    print("|---|---|---|---|---|---|---|")
    for name, source in LEVELS.items():
        level = fc.load_level(source)
        cells = [f"{ratio:.2f} ×" for ratio in recording_cost(level)]
        cells += [*sizes(played(level, True), folder), list(sizes(restless(level), folder))[1]]
        print(f"| {name} | {' | '.join(cells)} | {command_seconds(source, folder):.1f} s |", flush=True)


def frame_times(browser, file, link, pans):
    """The median and the 95th percentile by the clock, and the mean time of the page's thread, in ms."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"{file.as_uri()}#tick=0{link}")
    page.wait_for_selector("html[data-ready]", state="attached")
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    times = page.evaluate(FRAMES, pans)
    busy = next(m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration")
    page.close()
    return *np.percentile(times, [50, 95]), 1e3 * busy / len(times)


def frames(folder):
    fc.Replay(played(LEVELS[LARGE], True)).save(folder / "large.html")
    team = folder / "believer.toml"
    team.write_text('extends = "soldier"\n[belief]\nguesses = 24')
    hill = played(LEVELS[LARGE], True, red=team, blue=team, mode="hill", combat="tactical", time_limit=40)
    fc.Replay(hill).save(folder / "hill.html")
    print(f"\n| A frame on {LARGE} | Median | 95th percentile | Mean processor time |\n|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (link, pans) in VIEWS.items():
            cells = " | ".join(f"{ms:.1f} ms" for ms in frame_times(browser, folder / "large.html", link, pans))
            print(f"| {name} | {cells} |", flush=True)
        cells = " | ".join(f"{ms:.1f} ms" for ms in frame_times(browser, folder / "hill.html", "&bot=2", False))
        print(f"| the tactical hill with both beliefs, and a bot selected | {cells} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (replays, frames):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
