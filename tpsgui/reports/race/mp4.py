"""The race as 1080p video, by the system's ffmpeg: H.264 encoders are GPL, so none is bundled."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tpsgui.model.round import Round
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.reports.race.frames import Film
from tpsgui.system.children import NO_CONSOLE
from tpsgui.system.errors import UserError

_FRAMES_PER_S = 30
_LONGEST_S = 600
_INPUT = f"-f rawvideo -pix_fmt bgr0 -r {_FRAMES_PER_S}"
_OUTPUT = (
    "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc bt709 "
    "-pix_fmt yuv420p -preset veryfast -crf 20 -movflags +faststart -f mp4"
)


def write(
    record: Round,
    path: Path,
    progress: Callable[[float], None],
    options: PictureOptions,
) -> None:
    if (ffmpeg := shutil.which("ffmpeg")) is None:
        raise UserError("MP4 needs ffmpeg, which is not on the PATH. Install it, or export a GIF.")
    path.touch()  # a folder that cannot be written gets the usual message
    film = Film(record, options, longest_s=_LONGEST_S)
    size = f"{film.size.width()}x{film.size.height()}"
    command = [ffmpeg, *f"-v error -y {_INPUT} -s {size} -i - {_OUTPUT}".split(), f"file:{path}"]
    with tempfile.TemporaryFile() as complaints:
        encoder = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stderr=complaints,
            creationflags=NO_CONSOLE,
            start_new_session=True,
        )
        assert encoder.stdin
        try:
            with suppress(OSError), encoder.stdin:  # ffmpeg says below why it left
                for frame in film.frames(_FRAMES_PER_S, progress):
                    encoder.stdin.write(frame.constBits())
            encoder.wait()
        finally:
            encoder.kill()
            encoder.wait()
        complaints.seek(0)
        # Some versions report a full disk and still exit with 0.
        said = complaints.read().decode(errors="replace").strip()
        if encoder.returncode or said:
            raise UserError(f"ffmpeg could not write the video: {said[-300:]}")
