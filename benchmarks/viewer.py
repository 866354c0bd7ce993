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
ENDLESS = {"min_damage": 0, "max_damage": 0, "carrier_speed": 0.01}  # ten bots fight until the time limit
EVERY_LAYER = "cones,trails,routes,threat,exposure,axis,chokes,mesh"
VIEWS = {
    "as it opens": ("", False),
    "panning": ("", True),
    "a bot selected": ("&bot=2", False),
    "every layer, fog and a bot selected": (f"&bot=2&team=red&layers={EVERY_LAYER}", False),
}

# A frame is a new tick with its panels, the map, and the layout. Reading a pixel back makes the canvas finish.
FRAMES = """async (pans) => {
    const { player, story, view } = fieldcraft;
    const times = [];
    for (let tick = 0; tick < story.ticks; tick++) {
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
    print("| Level | Recording | With the `Replay` | Replay file | Page | Page of 3,000 ticks | `fieldcraft play` |")
    print("|---|---|---|---|---|---|---|")
    for name, source in LEVELS.items():
        level = fc.load_level(source)
        cells = [f"{ratio:.2f} ×" for ratio in recording_cost(level)]
        cells += [*sizes(played(level, True), folder), list(sizes(played(level, True, **ENDLESS), folder))[1]]
        print(f"| {name} | {' | '.join(cells)} | {command_seconds(source, folder):.1f} s |", flush=True)


def frames(folder):
    fc.Replay(played(LEVELS[LARGE], True)).save(folder / "large.html")
    print(f"\n| A frame on {LARGE} | Median | 95th percentile |\n|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (link, pans) in VIEWS.items():
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(f"{(folder / 'large.html').as_uri()}#tick=0{link}")
            page.wait_for_selector("html[data-ready]", state="attached")
            median, high = np.percentile(page.evaluate(FRAMES, pans), [50, 95])
            print(f"| {name} | {median:.1f} ms | {high:.1f} ms |", flush=True)
            page.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (replays, frames):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
