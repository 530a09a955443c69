"""Exports for the window, in a process of their own so that a race on screen never stutters.

It reads one `Order`, then writes `Update`s. Closing its standard input cancels it.
"""

import os
import sys
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tpsgui.bench.runs import Runs
from tpsgui.reports import bench_json
from tpsgui.reports.background import Order, ReportOrder, Update
from tpsgui.reports.bench.formats import export_report
from tpsgui.reports.formats import OnProgress, export
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.pipes import read_messages, write_message


def _report(order: ReportOrder, progress: OnProgress) -> None:
    runs, path = Runs(History(lambda _: None)), Path(order.path)
    if path.suffix.lower() == ".json":
        bench_json.write(runs, order.run_ids[0], path, order.withhold)
        return

    def texts(run_id: str, count: int) -> Iterator[tuple[str, str, str]]:
        for index, text in enumerate(runs.texts(run_id)):
            if index % 100 == 0:
                progress(index / count)
            yield text

    found = map(runs.results, order.run_ids)
    export_report([(r, partial(texts, r.id, len(r.samples))) for r in found], path, order.withhold)


def main() -> None:
    order = next(read_messages(sys.stdin.buffer, Order))
    cancelled = threading.Event()

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        cancelled.set()

    def progress(share: float) -> None:
        if cancelled.is_set():
            sys.exit()
        write_message(sys.stdout.buffer, Update(share))

    threading.Thread(target=watch, daemon=True).start()
    try:
        if isinstance(order, ReportOrder):
            _report(order, progress)
        else:
            export(order.record, Path(order.path), progress)
        write_message(sys.stdout.buffer, Update(1.0, done=True))
    except UserError as error:
        write_message(sys.stdout.buffer, Update(0.0, error=str(error)))


if __name__ == "__main__":
    main()
