"""A saved benchmark on standard output or in a file, and `tpsgui report`."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from tpsgui.cli.interrupts import ending_signals, handling, interrupt
from tpsgui.cli.output import console, say
from tpsgui.model.results import Results
from tpsgui.reports.exporting import export_runs
from tpsgui.reports.formats import BENCH_FORMATS, READERS_SUFFIXES, PromptChoice, format_of
from tpsgui.reports.request_json import result_of
from tpsgui.store.history import History
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable


def check_destination(path: Path) -> None:
    """Before a run, so that a slip is not found hours later."""
    format_of(path, BENCH_FORMATS)
    if not (os.path.isdir(path.parent) and os.access(path.parent, os.W_OK)):  # noqa: PTH112
        raise UserError(f"Cannot write {path}: its folder is missing or read-only.")
    if os.path.isdir(path):  # noqa: PTH112 (this one never raises)
        raise UserError(f"Cannot write {path}: it is a folder.")


def write_report(runs: list[SavedRun], path: Path, prompts: PromptChoice) -> str:
    """Returns what to tell the user."""
    check_destination(path)
    with handling(*ending_signals(), by=interrupt):
        export_runs(runs, path, prompts)
    has_file = any(each.run.plan.workload.prompts and not each.run.private for each in runs)
    if has_file and prompts == "default" and path.suffix.lower() in READERS_SUFFIXES:
        return f"Wrote {path}, without the prompts and replies. --include-prompts adds them."
    return f"Wrote {path}"


def print_results(saved: SavedRun, results: Results, as_json: bool) -> bool | None:
    """Returns whether every lane passed the SLO, if there is one."""
    # The decision is slow to load, which must not delay the start of a run.
    from tpsgui.cli.bench_summary import print_summary
    from tpsgui.decision.decision import decide
    from tpsgui.reports.bench.summary_json import summary_json

    decision = decide(results)
    if not as_json:
        print_summary(decision, console())
        return decision.slo_passed
    head = {"id": results.id, "state": results.state, "location": results.location}
    # Requests are written one at a time, since each holds its whole prompt.
    sys.stdout.write(json.dumps(head | summary_json(decision), indent=2).removesuffix("\n}"))
    sys.stdout.write(',\n  "requests": [')
    for number, request in enumerate(_requests(saved, results)):
        sys.stdout.write(f"{',' if number else ''}\n    {json.dumps(request)}")
    print("\n  ]\n}", flush=True)
    return decision.slo_passed


def _requests(saved: SavedRun, results: Results) -> Iterator[dict[str, object]]:
    pairs = zip(results.samples, saved.outcomes(), strict=False)
    for number, (sample, outcome) in enumerate(pairs, 1):
        yield result_of(outcome.timeline, sample.grade) | {
            "request": number,
            "round": sample.round,
            "concurrency": sample.concurrency or None,
            "rate": sample.rate,
            "prompt": outcome.timeline.prompt.last_turn_text,
            "case": sample.case,
            "repeat": sample.repeat,
            "worker": sample.worker,
            "planned_input_tokens": sample.input_length,
            "failed_checks": sample.failed_checks,
        }


def report(arguments: argparse.Namespace) -> int:
    history, path = History(say), Path(arguments.out)
    by_id = {
        each.id: each for each in (history.open(given, "benchmark") for given in arguments.ids)
    }
    print(printable(write_report(list(by_id.values()), path, arguments.prompts)))
    return 0
