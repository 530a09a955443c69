"""`tpsgui history`."""

import argparse
from datetime import datetime

import msgspec

from tpsgui.bench.saved.runs import Runs
from tpsgui.bench.saved.summaries import RunSummary
from tpsgui.cli.output import print_json, say
from tpsgui.measure.result import result_of
from tpsgui.measure.snapshot import Progress
from tpsgui.measure.wording import printable, shortened
from tpsgui.store.history import History, RaceSummary
from tpsgui.system.errors import UserError

_LONGEST_NAME = 60


def _line(saved: RaceSummary | RunSummary) -> str:
    """Plain lines suit grep, and ten thousand of them print at once."""
    if isinstance(saved, RunSummary):
        name, lanes = saved.title, saved.lane_labels
        outcome = f"benchmark, {saved.state}, {saved.done} of {saved.planned} requests"
    else:
        name, lanes = saved.name, saved.lane_names
        outcome = f"{saved.failed} failed" if saved.failed else ""
    name = shortened(name, _LONGEST_NAME)
    remarks = (
        "simulated" if saved.simulated else "",
        "private" if saved.private else "",
        outcome,
        saved.location,
    )
    remark = ", ".join(filter(None, remarks))
    when = f"{datetime.fromisoformat(saved.created_at):%Y-%m-%d %H:%M}"
    line = f"{saved.id[:8]}  {when}  {name}  [{', '.join(lanes)}]"
    return printable(line + (f"  ({remark})" if remark else "")).replace("\n", " ")


def _as_json(saved: RaceSummary | RunSummary) -> dict[str, object]:
    """A benchmark has a race's keys too, for scripts that were written before benchmarks."""
    fields: dict[str, object] = msgspec.to_builtins(saved)
    if isinstance(saved, RaceSummary):
        return fields | {"kind": "race"}
    names = {"name": saved.title, "lane_names": saved.lane_labels}
    return fields | names | {"kind": "benchmark"}


def races(arguments: argparse.Namespace) -> int:
    filters = (arguments.search, arguments.provider, arguments.model)
    history = History(say)
    found: list[RaceSummary | RunSummary] = [*history.races(*filters), *Runs(history).all(*filters)]
    found.sort(key=lambda each: datetime.fromisoformat(each.created_at), reverse=True)
    if arguments.json:
        print_json([_as_json(each) for each in found])
    elif found:
        print("\n".join(map(_line, found)))
    else:
        say("No saved race matches." if any(filters) else "No races are saved yet.")
    return 0


def show(arguments: argparse.Namespace) -> int:
    from tpsgui.cli.bench_reports import print_results
    from tpsgui.cli.race_output import print_result  # brings the engine, which listing is spared

    history = History(say)
    if (runs := Runs(history)).is_benchmark(arguments.id):
        print_results(runs, runs.results(arguments.id), arguments.json)
        return 0
    record = history.load(arguments.id)
    if arguments.json:
        print_json({"id": record.id, "lanes": [result_of(lane) for lane in record.lanes]})
    else:
        print(printable(f"{record.name}\nRecorded {record.created_at} {record.location}\n"))
        print_result([Progress(lane) for lane in record.lanes])
    return 0


def rename(arguments: argparse.Namespace) -> int:
    history = History(say)
    keeper = runs if (runs := Runs(history)).is_benchmark(arguments.id) else history
    keeper.rename(arguments.id, arguments.title)
    print("Renamed.")
    return 0


def locate(arguments: argparse.Namespace) -> int:
    Runs(History(say)).locate(arguments.id, arguments.location)
    print("Saved.")
    return 0


def delete(arguments: argparse.Namespace) -> int:
    history = History(say)
    runs = Runs(history)
    benchmarks = {each: runs.saved(each) for each in arguments.ids if runs.is_benchmark(each)}
    for saved in benchmarks.values():
        if saved.state == "running":
            raise UserError(f"Benchmark {saved.heading.id[:8]} is running. Stop it there first.")
    history.delete(*(each for each in arguments.ids if each not in benchmarks))
    for run_id in {saved.heading.id for saved in benchmarks.values()}:
        runs.delete(run_id)
    print("Deleted.")
    return 0
