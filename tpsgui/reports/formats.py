"""The export formats, by suffix. Each module has a `write`, and is imported only when needed."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from tpsgui.system.errors import UserError

OnProgress = Callable[[float], None]
"""Hears the share done, from 0 to 1, and may raise to cancel."""
PromptChoice = Literal["default", "include", "withhold"]
"""Which of a benchmark's prompts and replies an export holds."""


class Format(NamedTuple):
    title: str
    module: str


# write(record: Round, path: Path, progress: OnProgress)
RACE_FORMATS = {
    ".png": Format("PNG result card", "race.png"),
    ".gif": Format("GIF animation", "race.gif"),
    ".mp4": Format("MP4 video", "race.mp4"),
    ".csv": Format("CSV table", "race.csv_export"),
    ".md": Format("Markdown standings", "race.markdown"),
    ".json": Format("JSON for import", "race.json_export"),
    ".tpsgui": Format("Archive for another computer", "archive"),
}
PICTURE_SUFFIXES = (".png", ".gif", ".mp4")
"""Their `write` also takes `PictureOptions`."""
# Besides `write`, these have write_document(document: Document, theme: Theme, path: Path)
PAGE_FORMATS = {
    ".html": Format("HTML report", "bench.web_page"),
    ".pdf": Format("PDF report", "bench.pdf"),
}
# write(report: Report, path: Path)
REPORT_FORMATS = PAGE_FORMATS | {
    ".xlsx": Format("Excel workbook", "bench.workbook"),
    ".csv": Format("CSV of every request", "bench.csv_export"),
}
READERS_SUFFIXES = (".html", ".pdf", ".xlsx")
"""Reports that get passed on. By default they leave out a prompt file's text and its replies."""
# These hold the timelines of one run, and nothing worked out from them.
# write_run(source: PortableRun, path: Path, progress: OnProgress, request_count: int)
BENCH_FORMATS = REPORT_FORMATS | {
    ".json": Format("JSON for import", "bench.json_export"),
    ".tpsgui": Format("Archive for another computer", "archive"),
}


def format_of(path: Path, formats: dict[str, Format]) -> Format:
    if path.suffix.lower() not in formats:
        raise UserError(f"Cannot tell the format of {path}. End it with {', '.join(formats)}.")
    return formats[path.suffix.lower()]
