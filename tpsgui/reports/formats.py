"""Exporting a race. The file's suffix picks a writer, which is imported only then."""

import importlib
from collections.abc import Callable
from pathlib import Path

from tpsgui.measure.record import RaceRecord
from tpsgui.system.errors import UserError
from tpsgui.system.files import replacing

OnProgress = Callable[[float], None]
"""Hears the share done, from 0 to 1, and may raise to cancel."""

FORMATS = {
    ".png": ("PNG result card", "tpsgui.reports.race.png:write"),
    ".gif": ("GIF animation", "tpsgui.reports.race.gif:write"),
    ".mp4": ("MP4 video", "tpsgui.reports.race.mp4:write"),
    ".csv": ("CSV table", "tpsgui.reports.race.csv_export:write"),
    ".md": ("Markdown standings", "tpsgui.reports.race.markdown:write"),
    ".json": ("JSON for import", "tpsgui.reports.race.json_export:write"),
}


def export(record: RaceRecord, path: Path, progress: OnProgress = lambda share: None) -> None:
    """A file already at `path` stays as it is unless the whole export succeeds."""
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"Cannot tell the format of {path}. End it with {', '.join(FORMATS)}.")
    module, function = FORMATS[path.suffix.lower()][1].split(":")
    try:
        with replacing(path) as scratch:
            scratch.touch()  # a bad folder is found before a video is rendered
            getattr(importlib.import_module(module), function)(record, scratch, progress)
            progress(1.0)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
