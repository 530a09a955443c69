"""Exports for the window, in a process of their own so that a race on screen never stutters.

It reads one `Order`, then writes `Update`s. Closing its standard input cancels it.
"""

import os
import sys
import threading
from pathlib import Path

from tpsgui.reports.background import ChangesOrder, Order, ReportOrder, Update
from tpsgui.reports.exporting import export_changes, export_race, export_runs
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.pipes import read_messages, write_message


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
            runs = [History(lambda _: None).open(run_id) for run_id in order.run_ids]
            export_runs(runs, Path(order.path), order.prompts, progress)
        elif isinstance(order, ChangesOrder):
            old, new = map(History(lambda _: None).open, (order.old_id, order.new_id))
            export_changes(old, new, Path(order.path))
        else:
            export_race(order.record, Path(order.path), progress, order.options)
        write_message(sys.stdout.buffer, Update(1.0, done=True))
    except UserError as error:
        write_message(sys.stdout.buffer, Update(0.0, error=str(error)))


if __name__ == "__main__":
    main()
