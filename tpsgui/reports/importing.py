"""Adding exported races and benchmarks to the history."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from tpsgui.reports import archive
from tpsgui.reports.bench import json_export as bench_json
from tpsgui.reports.race import json_export
from tpsgui.store.history import History, RunSummary
from tpsgui.store.importing import Imported, PortableRun, import_runs
from tpsgui.system.errors import UserError


class _Kind(msgspec.Struct):
    format: object = None
    verdicts: object = None


def import_files(history: History, paths: Sequence[Path]) -> list[tuple[RunSummary, Imported]]:
    """Saves nothing unless every file is sound."""
    try:
        imported = import_runs(history.database, (run for path in paths for run in _read(path)))
    except MemoryError:
        is_json = any(path.suffix.lower() == ".json" for path in paths)
        advice = " An archive, FILE.tpsgui, needs far less than a .json export." if is_json else ""
        raise UserError(f"There is too little memory to import that.{advice}") from None
    saved = {summary.id: summary for summary in history.runs()}
    return [(saved[each.id], each) for each in imported]


def _read(path: Path) -> Iterable[PortableRun]:
    kind, text = _Kind(), ""
    # The races' reader names whatever is wrong with a file that is not JSON at all.
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and archive.is_archive(path):
            return archive.read(path)
        if path.is_file() and path.stat().st_size <= json_export.MAX_EXPORT_BYTES:
            text = path.read_text(encoding="utf-8-sig")
            kind = msgspec.json.decode(text, type=_Kind)
    if kind.format == bench_json.FORMAT:
        return [bench_json.decode(path, text)]
    if kind.verdicts is not None:
        raise UserError(
            f"{path} is output of `bench --json`, which has no timelines, not an export. "
            "Make one with `tpsgui export ID FILE.tpsgui`."
        )
    del text  # the races' reader reads it again
    return map(PortableRun.of_race, json_export.read(path))
