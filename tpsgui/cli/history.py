"""`tpsgui history`."""

import argparse
from datetime import datetime
from pathlib import Path

import msgspec

from tpsgui.cli.output import print_json, say
from tpsgui.model.audience import favourites
from tpsgui.model.names import timeline_names
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.reports.request_json import result_of
from tpsgui.store.history import History, RunSummary
from tpsgui.text.phrases import counted, printable, shortened
from tpsgui.wording.lane_text import vote_note

_LONGEST_NAME = 60


def _line(saved: RunSummary) -> str:
    """Plain lines suit grep, and ten thousand of them print at once."""
    name, lanes = shortened(saved.name, _LONGEST_NAME), saved.shown_names
    outcome = f"{saved.failed} failed" if saved.failed else ""
    if saved.kind == "benchmark":
        outcome = f"benchmark, {saved.state}, {saved.done} of {saved.planned} requests"
        if saved.state == "complete" and saved.done < saved.planned:
            outcome += ", the rest skipped or not needed"
    elif saved.kind == "diagnosis":
        outcome = "diagnosis" if saved.state == "complete" else f"diagnosis, {saved.state}"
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


def _as_json(saved: RunSummary) -> dict[str, object]:
    """Scripts know a benchmark's name and lanes under two keys each."""
    fields: dict[str, object] = msgspec.to_builtins(saved)
    aliases = {"title": saved.name, "lane_labels": saved.lane_names}
    return fields | aliases if saved.kind == "benchmark" else fields


def races(arguments: argparse.Namespace) -> int:
    filters = (arguments.search, arguments.provider, arguments.model)
    found = History(say).runs(*filters)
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
    saved = history.open(arguments.id)
    if saved.kind == "diagnosis":
        from tpsgui.cli.diagnose import show_saved

        show_saved(history, saved, arguments.json)
        return 0
    if saved.kind == "benchmark":
        print_results(saved, saved.results(), arguments.json)
        return 0
    record = saved.race()
    chosen = favourites(record.votes)
    if arguments.json:
        grades = {each.request.lane: each.grade for each in saved.same_round(1)}
        lanes = [result_of(lane, grades.get(n)) for n, lane in enumerate(record.lanes)]
        print_json({"id": record.id, "lanes": lanes, "audience_choice": chosen})
    else:
        print(printable(f"{record.name}\nRecorded {record.run.created_at} {record.run.location}\n"))
        print_result([LaneProgress(lane) for lane in record.lanes])
        if chosen:
            names = timeline_names(record.lanes)
            print(printable(f"\n{vote_note([names[index] for index in chosen])}."))
    return 0


def rename(arguments: argparse.Namespace) -> int:
    History(say).rename(arguments.id, arguments.title)
    print("Renamed.")
    return 0


def locate(arguments: argparse.Namespace) -> int:
    History(say).locate(arguments.id, arguments.location)
    print("Saved.")
    return 0


def regrade(arguments: argparse.Namespace) -> int:
    from tpsgui.bench.workloads.logs import cases_in
    from tpsgui.store import regrading

    history = History(say)
    workload = history.open(arguments.id, "benchmark").run.plan.workload
    corrections = cases_in(Path(arguments.file), workload) if arguments.file else []
    cases, requests = regrading.regrade(history, arguments.id, corrections)
    print(f"Changed {counted(cases, 'expected answer')} and {counted(requests, 'grade')}.")
    return 0


def delete(arguments: argparse.Namespace) -> int:
    History(say).delete(*arguments.ids)
    print("Deleted.")
    return 0
