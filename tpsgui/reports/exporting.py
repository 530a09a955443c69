"""Saved benchmarks as a file, for the terminal and the window alike."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from tpsgui.bench.results import Results
from tpsgui.bench.saved.runs import Runs
from tpsgui.reports.bench import json_export as bench_json
from tpsgui.reports.formats import OnProgress
from tpsgui.system.errors import UserError

_TEXTS_PER_UPDATE = 100


def write_runs(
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
        from tpsgui.reports.bench.formats import export_report

        export_report([(each, partial(texts, each)) for each in all_results], path, withhold)
    elif len(all_results) == 1:
        bench_json.write(runs, all_results[0].id, path, withhold)
    else:
        raise UserError("A JSON export holds one benchmark. Export each to its own file.")
