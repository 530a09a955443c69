"""Exporting benchmark reports. The file's suffix picks a writer, which is imported only then."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from tpsgui.bench.results import Results
from tpsgui.reports.bench.inputs import ReadTexts, prepare
from tpsgui.system.errors import UserError
from tpsgui.system.files import replacing

REPORT_FORMATS = {
    ".html": ("HTML report", "tpsgui.reports.bench.web_page:write"),
    ".pdf": ("PDF report", "tpsgui.reports.bench.pdf:write"),
    ".xlsx": ("Excel workbook", "tpsgui.reports.bench.workbook:write"),
    ".csv": ("CSV of every request", "tpsgui.reports.bench.requests:write_csv"),
}


def export_report(
    runs: Sequence[tuple[Results, ReadTexts]], path: Path, withhold_prompts: bool = False
) -> None:
    """A file already at `path` stays as it is unless the whole export succeeds."""
    if path.suffix.lower() not in REPORT_FORMATS:
        suffixes = ", ".join(REPORT_FORMATS)
        raise UserError(f"Cannot tell the format of {path}. End it with {suffixes}.")
    if not runs:
        raise UserError("Choose a benchmark to report on.")
    module, function = REPORT_FORMATS[path.suffix.lower()][1].split(":")
    write = getattr(importlib.import_module(module), function)
    try:
        with replacing(path) as scratch:
            scratch.touch()  # Qt would not say why it cannot open the file
            write(prepare(runs, withhold_prompts), scratch)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
