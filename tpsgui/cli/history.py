"""`tpsgui history`."""

import argparse
from datetime import datetime

import msgspec

from tpsgui.cli.output import print_json, printable, say
from tpsgui.measure.result import result_of
from tpsgui.measure.snapshot import Progress
from tpsgui.store.history import History, RaceSummary

_LONGEST_NAME = 60


def _line(race: RaceSummary) -> str:
    """Plain lines suit grep, and ten thousand of them print at once."""
    name = race.name if len(race.name) <= _LONGEST_NAME else race.name[: _LONGEST_NAME - 1] + "…"
    remarks = (
        "simulated" if race.simulated else "",
        "private" if race.private else "",
        f"{race.failed} failed" if race.failed else "",
        race.location,
    )
    remark = ", ".join(filter(None, remarks))
    when = f"{datetime.fromisoformat(race.created_at):%Y-%m-%d %H:%M}"
    line = f"{race.id[:8]}  {when}  {name}  [{', '.join(race.lane_names)}]"
    return printable(line + (f"  ({remark})" if remark else "")).replace("\n", " ")


def races(arguments: argparse.Namespace) -> int:
    filters = (arguments.search, arguments.provider, arguments.model)
    found = History(say).races(*filters)
    if arguments.json:
        print_json(msgspec.to_builtins(found))
    elif found:
        print("\n".join(map(_line, found)))
    else:
        say("No saved race matches." if any(filters) else "No races are saved yet.")
    return 0


def show(arguments: argparse.Namespace) -> int:
    from tpsgui.cli.race_output import print_result  # brings the engine, which listing is spared

    record = History(say).load(arguments.id)
    if arguments.json:
        print_json({"id": record.id, "lanes": [result_of(lane) for lane in record.lanes]})
    else:
        print(printable(f"{record.name}\nRecorded {record.created_at} {record.location}\n"))
        print_result([Progress(lane) for lane in record.lanes])
    return 0


def rename(arguments: argparse.Namespace) -> int:
    History(say).rename(arguments.id, arguments.title)
    print("Renamed.")
    return 0


def delete(arguments: argparse.Namespace) -> int:
    History(say).delete(*arguments.ids)
    print("Deleted.")
    return 0
