"""Makes the pictures in docs/images again. It needs the `dev` extra, and Chromium on PATH.

python scripts/pictures.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import fieldcraft as fc

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"


def recorded(**options):
    match = fc.Match("keep", red="veteran", blue="regular", record=True, **options)
    match.run()
    return fc.Replay(match)


def animation():
    """The first match that is short and ends in a capture."""
    replays = (recorded(seed=seed) for seed in range(200))
    replay = next(each for each in replays if each.result.reason == "capture" and each.result.ticks < 400)
    replay.save_gif(IMAGES / "match.gif", speed=2)


def replay_page(folder):
    """The address of a moment, late in a deathmatch, at which a bot has just picked a position."""
    replay = recorded(mode="deathmatch", seed=2)
    replay.save(folder / "match.html")
    replay.save(folder / "match.replay")
    with np.load(folder / "match.replay") as columns:
        ticks, bots = columns["picks/tick"], columns["picks/bot"]
    late = len(ticks) * 3 // 4
    return f"{(folder / 'match.html').as_uri()}#tick={ticks[late]}&bot={bots[late]}"


def report_page(folder):
    level = [ROOT / "examples" / "town.tmx", "--walls", "Buildings", "--pits", "Water"]
    command = [sys.executable, "-m", "fieldcraft", "analyze", *level, "--report", folder / "town.html", "--no-open"]
    subprocess.run(command, check=True)
    return (folder / "town.html").as_uri()


def main():
    animation()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file, address, width, height in (
            ("replay.png", replay_page(Path(name)), 1440, 860),
            ("report.png", report_page(Path(name)), 1280, 1560),
        ):
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto(address)
            page.wait_for_selector("html[data-ready]", state="attached")
            if file == "report.png":
                page.click("#layer-balance")
            page.wait_for_timeout(300)  # for the first frame
            page.screenshot(path=IMAGES / file)


if __name__ == "__main__":
    main()
