import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image, ImageChops

from tests.support import records
from tests.support.racing import until
from tests.support.timelines import finished, stream, timeline
from tpsgui.cli.main import main
from tpsgui.measure.events import End, Text
from tpsgui.reports.background import RaceOrder, export_in_background
from tpsgui.reports.exporting import export_race
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.reports.race.frames import Film
from tpsgui.store.history import History
from tpsgui.system.errors import UserError

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


@pytest.fixture(autouse=True)
def _qt(qapp):
    """The window's tests need a full application, so that is the one to start."""


def record(*lanes):
    failed = timeline(stream(0.1, 50, 9), End(0.0, "error", "cut", "Cut"), label="cut")
    lanes = list(lanes) or [finished(0.1, 100, 51), failed]
    return records.record(*lanes)


def test_a_gif_moves_and_lasts_as_long_as_the_race_and_its_card(tmp_path):
    export_race(record(), tmp_path / "race.gif")
    with Image.open(tmp_path / "race.gif") as gif:
        first, length_ms = gif.convert("RGB"), 0
        for index in range(gif.n_frames):
            gif.seek(index)
            length_ms += gif.info["duration"]
        assert gif.n_frames > 10
        assert not ImageChops.difference(first, gif.convert("RGB")).getbbox()  # the thumbnail
    assert length_ms == pytest.approx(600 + 7000, abs=120)


@needs_ffmpeg
def test_the_terminal_makes_video_and_a_card_with_no_display(tmp_path):
    race = record()
    History(pytest.fail).add([race])
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    for name in ("-a race.mp4", "card.PNG"):
        command = [sys.executable, "-m", "tpsgui", "export", race.id[:8], f"./{name}"]
        subprocess.run(command, check=True, env=environment, cwd=tmp_path, capture_output=True)
    probe = ["ffprobe", "-of", "json", "-show_streams", tmp_path / "-a race.mp4"]
    (video,) = json.loads(subprocess.run(probe, capture_output=True, check=True).stdout)["streams"]
    assert (video["width"], video["height"], video["pix_fmt"]) == (1920, 1080, "yuv420p")
    assert float(video["duration"]) == pytest.approx(7.6, abs=0.1)
    with Image.open(tmp_path / "card.PNG") as card:
        assert card.size == (1920, 1080) and len(card.getcolors(1 << 20)) > 100


def test_mp4_without_ffmpeg_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="needs ffmpeg"):
        export_race(record(), tmp_path / "race.mp4")
    assert not list(tmp_path.glob("*.mp4"))


@pytest.mark.parametrize("name", ["race.gif", pytest.param("race.mp4", marks=needs_ffmpeg)])
async def test_cancelling_keeps_the_old_file_and_leaves_no_other(tmp_path, name):
    (folder := tmp_path / "out").mkdir()
    (folder / name).write_text("old")
    shares = []
    long_race = record(finished(0.1, 20, 580))
    task = asyncio.create_task(
        export_in_background(RaceOrder(long_race, str(folder / name)), shares.append)
    )
    await until(lambda: any(shares))
    task.cancel()
    await until(lambda: len(list(folder.iterdir())) == 1)
    assert (folder / name).read_bytes() == b"old"


async def test_a_background_export_reports_why_it_failed(tmp_path):
    with pytest.raises(UserError, match="Cannot write"):
        await export_in_background(
            RaceOrder(record(), str(tmp_path / "missing" / "card.png")), lambda _: None
        )


def test_the_terminal_offers_shapes_a_logo_and_hidden_rivals(tmp_path, capsys):
    def card(rival, *flags):
        race = record(finished(0.1, 200, 400, label="ours"), finished(0.2, 90, 400, label=rival))
        History(pytest.fail).add([race])
        if main(["export", race.id, str(tmp_path / "card.png"), *flags]):
            return capsys.readouterr().err
        with Image.open(tmp_path / "card.png") as image:
            return image.copy()

    Image.new("RGB", (40, 20), "#ff00ff").save(logo := tmp_path / "logo.png")
    tall = card("one", "--shape", "tall", "--logo", str(logo))
    assert tall.size == (1080, 1920) and (255, 0, 255) in [c for _, c in tall.getcolors(1 << 20)]
    assert card("one", "--hide-rivals") == card("other", "--hide-rivals")
    assert card("one", "--hide-rivals", "B") != card("other", "--hide-rivals", "B")
    assert "A to B" in card("one", "--hide-rivals", "C")
    assert "Cannot read the logo" in card("one", "--logo", str(tmp_path / "missing.png"))


def test_a_video_with_hidden_rivals_shows_none_of_their_words(qapp):
    def frame(word, **options):
        rival = finished(0.5, 50, 40, label="rival")
        for event in rival.events:
            if isinstance(event, Text):
                event.text = word
        race = records.record(finished(0.1, 500, 400, label="ours"), rival)
        return Film(race, PictureOptions(**options), 0.5).still(1.0)

    assert frame(" Acme") != frame(" Zeta")
    assert frame(" Acme", hide_rivals=True) == frame(" Zeta", hide_rivals=True)
