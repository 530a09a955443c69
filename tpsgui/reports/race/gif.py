"""The race as a looping GIF."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image

from tpsgui.model.round import Round
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.reports.race.frames import Film
from tpsgui.reports.race.png import to_pillow

_SCALE = 0.5
_FRAME_MS = 60  # a GIF counts in hundredths of a second
_LONGEST_S = 30  # Pillow holds every frame in memory


def _palette(film: Film) -> Image.Image:
    """One palette for all frames: colours do not flicker, and only changes are stored."""
    samples = [film.still(0.4), film.still(1.0), film.card()]
    sheet = Image.new("RGB", (film.size.width(), film.size.height() * len(samples)))
    for index, sample in enumerate(samples):
        sheet.paste(to_pillow(sample), (0, index * film.size.height()))
    return sheet.quantize(255, Image.Quantize.FASTOCTREE)


def write(
    record: Round,
    path: Path,
    progress: Callable[[float], None],
    options: PictureOptions,
) -> None:
    film = Film(record, options, _SCALE, _LONGEST_S)
    palette = _palette(film)
    frames = (
        to_pillow(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in film.frames(1000 / _FRAME_MS, progress)
    )
    # Pillow leaves a file of its own open on a cancel, and Windows cannot delete an open file.
    with path.open("wb") as file:
        first = next(frames)
        first.save(file, "GIF", save_all=True, append_images=frames, duration=_FRAME_MS, loop=0)
