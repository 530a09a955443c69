"""Writing races and benchmarks. A file that is there already stays unless the export succeeds."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tpsgui.bench.results import Results
from tpsgui.bench.saved.runs import Runs
from tpsgui.measure.record import RaceRecord
from tpsgui.reports.formats import (
    BENCH_FORMATS,
    RACE_FORMATS,
    REPORT_FORMATS,
    Format,
    OnProgress,
    format_of,
)
from tpsgui.system.errors import UserError
from tpsgui.system.files import replacing

if TYPE_CHECKING:
    from tpsgui.reports.bench.inputs import ReadTexts

_TEXTS_PER_UPDATE = 100


@contextmanager
def _writing(path: Path, formats: dict[str, Format]) -> Iterator[tuple[Callable[..., None], Path]]:
    """The format's writer, and where it is to write."""
    module = importlib.import_module(f"tpsgui.reports.{format_of(path, formats).module}")
    try:
        with replacing(path) as scratch:
            scratch.touch()  # a bad folder is found before the work, and Qt would not name it
            yield module.write, scratch
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


def export_race(record: RaceRecord, path: Path, progress: OnProgress = lambda share: None) -> None:
    with _writing(path, RACE_FORMATS) as (write, scratch):
        write(record, scratch, progress)
        progress(1.0)


def export_report(
    runs: Sequence[tuple[Results, "ReadTexts"]], path: Path, withhold_prompts: bool = False
) -> None:
    from tpsgui.reports.bench.inputs import prepare  # the analysis is slow to load

    with _writing(path, REPORT_FORMATS) as (write, scratch):
        write(prepare(runs, withhold_prompts), scratch)


def export_runs(
    runs: Runs,
    all_results: list[Results],
    path: Path,
    withhold: bool,
    progress: OnProgress = lambda share: None,
) -> None:
    def texts(results: Results) -> Iterator[tuple[str, str, str]]:
        count = len(results.samples)  # a run that is under way has saved more since
        for index, text in enumerate(islice(runs.texts(results.id), count)):
            if index % _TEXTS_PER_UPDATE == 0:
                progress(index / count)
            yield text

    if path.suffix.lower() != ".json":
        export_report([(each, partial(texts, each)) for each in all_results], path, withhold)
    elif len(all_results) == 1:
        with _writing(path, BENCH_FORMATS) as (write, scratch):
            write(runs, all_results[0].id, scratch, withhold)
    else:
        raise UserError("A JSON export holds one benchmark. Export each to its own file.")
