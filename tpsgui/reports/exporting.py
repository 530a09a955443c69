"""Writing races and benchmarks. A file that is there already stays unless the export succeeds."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from tpsgui.measure.events import Finish, Headers
from tpsgui.model.results import Results
from tpsgui.racing.record import RaceRecord
from tpsgui.reports.archive import portable
from tpsgui.reports.formats import (
    BENCH_FORMATS,
    PICTURE_SUFFIXES,
    RACE_FORMATS,
    REPORT_FORMATS,
    Format,
    OnProgress,
    format_of,
)
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.system.files import replacing
from tpsgui.wording.call_text import calls_text, expected_text
from tpsgui.wording.facts import request_id

if TYPE_CHECKING:
    from tpsgui.reports.bench.inputs import ReadTexts, Texts

_TEXTS_PER_UPDATE = 100


@contextmanager
def _writing(path: Path, formats: dict[str, Format]) -> Iterator[tuple[ModuleType, Path]]:
    """The format's module, and where it is to write."""
    module = importlib.import_module(f"tpsgui.reports.{format_of(path, formats).module}")
    try:
        with replacing(path) as scratch:
            scratch.touch()  # a bad folder is found before the work, and Qt would not name it
            yield module, scratch
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


def export_race(
    record: RaceRecord,
    path: Path,
    progress: OnProgress = lambda share: None,
    options: PictureOptions | None = None,
) -> None:
    with _writing(path, RACE_FORMATS) as (module, scratch):
        if path.suffix.lower() in PICTURE_SUFFIXES:
            module.write(record, scratch, progress, options or PictureOptions())
        else:
            module.write(record, scratch, progress)
        progress(1.0)


def export_report(
    runs: Sequence[tuple[Results, "ReadTexts"]], path: Path, withhold_prompts: bool = False
) -> None:
    from tpsgui.reports.bench.inputs import prepare  # the analysis is slow to load

    with _writing(path, REPORT_FORMATS) as (module, scratch):
        module.write(prepare(runs, withhold_prompts), scratch)


def export_runs(
    runs: Sequence[SavedRun], path: Path, withhold: bool, progress: OnProgress = lambda share: None
) -> None:
    def texts(saved: SavedRun, count: int) -> Iterator["Texts"]:
        from tpsgui.reports.bench.inputs import Texts  # the analysis is slow to load

        # A run that is under way has saved more since it was counted.
        for index, outcome in enumerate(islice(saved.outcomes(), count)):
            if index % _TEXTS_PER_UPDATE == 0:
                progress(index / count)
            timeline = outcome.timeline
            reasoning, answer = timeline.texts()
            headers = next((e.headers for e in timeline.events if isinstance(e, Headers)), {})
            finish = next((e for e in reversed(timeline.events) if isinstance(e, Finish)), None)
            yield Texts(
                *(timeline.prompt.last_turn_text, answer, reasoning, calls_text(timeline)),
                expected_text(saved.expected(outcome.request.case)),
                request_id(headers),
                *((finish.reason, finish.kind) if finish else ("", "")),
            )

    if format_of(path, BENCH_FORMATS) in REPORT_FORMATS.values():
        found = [(saved, saved.results()) for saved in runs]
        reports = [(each, partial(texts, saved, len(each.samples))) for saved, each in found]
        export_report(reports, path, withhold)
    elif len(runs) == 1:
        with _writing(path, BENCH_FORMATS) as (module, scratch):
            module.write_run(portable(runs[0], withhold), scratch, progress, runs[0].request_count)
    else:
        raise UserError(f"A {path.suffix} export holds one benchmark. Export each to its own file.")
