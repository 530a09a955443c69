"""`tpsgui export` and `tpsgui import`."""

import argparse
import sys
from pathlib import Path

from tpsgui.cli.bench_reports import write_report
from tpsgui.cli.interrupts import ending_signals, handling, interrupt
from tpsgui.cli.output import say
from tpsgui.reports.exporting import export_race
from tpsgui.reports.formats import PICTURE_SUFFIXES
from tpsgui.reports.importing import import_files
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import counted, printable


class _Meter:
    """Shows progress, and turns Ctrl+C into an exception where the writer expects one."""

    def __init__(self) -> None:
        self.interrupted = False
        self._in_place = sys.stderr.isatty()
        self._shown_percent = 0

    def interrupt(self) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    def __call__(self, share: float) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        percent = int(share * 100)
        if self._shown_percent + (1 if self._in_place else 10) <= percent < 100:
            self._shown_percent = percent
            end = "\r" if self._in_place else "\n"
            print(f"Exporting: {percent}%", end=end, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._in_place and self._shown_percent:
            print(" " * 20, end="\r", file=sys.stderr, flush=True)


def _picture_options(arguments: argparse.Namespace) -> PictureOptions:
    named, is_picture = (
        arguments.hide_rivals,
        Path(arguments.file).suffix.lower() in PICTURE_SUFFIXES,
    )
    if not is_picture and (arguments.shape or arguments.logo or named is not None):
        raise UserError("--shape, --logo and --hide-rivals are for a race's .png, .gif or .mp4.")
    if named not in (None, "winner") and len(named) != 1:
        raise UserError(f"--hide-rivals takes a lane's letter, such as A, not {named!r}.")
    lane = None if named in (None, "winner") else ord(named.upper()[0]) - ord("A")
    return PictureOptions(arguments.shape or "wide", arguments.logo or "", named is not None, lane)


def export_saved(arguments: argparse.Namespace) -> int:
    saved, path = History(say).open(arguments.id), Path(arguments.file)
    options = _picture_options(arguments)
    if saved.kind != "race":
        print(printable(write_report([saved], path, arguments.prompts)))
        return 0
    record, meter = saved.race(), _Meter()
    if arguments.prompts == "withhold":
        raise UserError("--withhold-prompts is for benchmarks, and this is a race.")
    try:
        with handling(*ending_signals(), by=meter.interrupt):
            export_race(record, path, meter, options)
    except KeyboardInterrupt:
        meter.clear()
        say("Cancelled. Nothing was written.")
        raise
    finally:
        meter.clear()
    print(printable(f"Wrote {path}"))
    return 0


def import_saved(arguments: argparse.Namespace) -> int:
    with handling(*ending_signals(), by=interrupt):
        imported = import_files(History(say), [Path(file) for file in arguments.files])
    for each, _ in imported:
        print(printable(f"{each.id}  {each.name}"))
    added = sum(each.is_new for _, each in imported)
    print(f"Imported {added} new, {len(imported) - added} already saved.")
    if merged := sum(each.merged_votes for _, each in imported):
        print(f"Merged {counted(merged, 'vote')}.")
    return 0
