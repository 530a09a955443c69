"""Writing races and benchmarks. A file that is there already stays unless the export succeeds."""

import importlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from types import ModuleType
from typing import TYPE_CHECKING

from tpsgui.model.round import Round
from tpsgui.reports.archive import portable
from tpsgui.reports.formats import (
    BENCH_FORMATS,
    PAGE_FORMATS,
    PICTURE_SUFFIXES,
    RACE_FORMATS,
    READERS_SUFFIXES,
    REPORT_FORMATS,
    Format,
    OnProgress,
    PromptChoice,
    format_of,
)
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.system.files import replacing

if TYPE_CHECKING:
    from tpsgui.reports.bench.inputs import ReportSource


@contextmanager
def _writing(path: Path, formats: dict[str, Format]) -> Iterator[tuple[ModuleType, Path]]:
    """The format's module, and where it is to write.

    That is a private folder, so that even a kill leaves no half-written file beside `path`.
    """
    module = importlib.import_module(f"tpsgui.reports.{format_of(path, formats).module}")
    try:
        TemporaryFile(dir=path.parent).close()  # a bad folder is found before the work
        with TemporaryDirectory(prefix="tpsgui-") as folder:
            draft = Path(folder, f"export{path.suffix}")
            yield module, draft
            with replacing(path) as scratch:
                shutil.copyfile(draft, scratch)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


def export_race(
    record: Round,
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


def export_report(sources: Sequence["ReportSource"], path: Path) -> None:
    from tpsgui.reports.bench.inputs import report_of  # the analysis is slow to load

    with _writing(path, REPORT_FORMATS) as (module, scratch):
        module.write(report_of(sources), scratch)


def export_changes(old: SavedRun, new: SavedRun, path: Path) -> None:
    from tpsgui.reports.bench.document import changes_document
    from tpsgui.reports.bench.inputs import report_of, source_of

    with _writing(path, PAGE_FORMATS) as (module, scratch):
        before, after = (report_of([source_of(run, True, lambda _: None)]) for run in (old, new))
        module.write_document(changes_document(before, after), after.theme, scratch)


def export_runs(
    runs: Sequence[SavedRun],
    path: Path,
    prompts: PromptChoice = "default",
    progress: OnProgress = lambda share: None,
) -> None:
    if any(saved.kind == "diagnosis" for saved in runs) and path.suffix.lower() != ".tpsgui":
        raise UserError(
            "A diagnosis is exported as a .tpsgui archive. `tpsgui history show` prints it as "
            "text or JSON."
        )
    if prompts == "withhold":
        runs = [saved.without_text() for saved in runs]
    if format_of(path, BENCH_FORMATS) in REPORT_FORMATS.values():
        from tpsgui.reports.bench.inputs import source_of

        hides_file = prompts == "default" and path.suffix.lower() in READERS_SUFFIXES
        export_report([source_of(saved, hides_file, progress) for saved in runs], path)
    elif len(runs) == 1:
        with _writing(path, BENCH_FORMATS) as (module, scratch):
            module.write_run(portable(runs[0]), scratch, progress, runs[0].request_count)
    else:
        raise UserError(f"A {path.suffix} export holds one benchmark. Export each to its own file.")
