"""`tpsgui compare`."""

import argparse

from tpsgui.bench.analysis.comparison import Change, Comparison, compare, date_of
from tpsgui.bench.analysis.wording import setting_text
from tpsgui.cli.output import console, filled_table, print_json, say
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable


def _change_json(change: Change) -> dict[str, object]:
    keys = ("lane", "metric", "old", "new", "verdict", "simulated")
    return {key: getattr(change, key) for key in keys} | {
        "concurrency": change.setting.concurrency or None,
        "rate": change.setting.rate,
        "input_tokens": change.setting.input_length,
    }


def _print(found: Comparison) -> None:
    staged = len({change.setting for change in found.changes}) > 1
    dates = (f">{date_of(run)}" for run in (found.old, found.new))
    rows = (
        [
            each.name,
            *[setting_text(each.setting)] * staged,
            *(each.title, each.old_text, each.new_text),
            (each.verdict or "cannot tell").capitalize(),
        ]
        for each in found.changes
    )
    console().print(filled_table(["Vendor", *["Stage"] * staged, "Figure", *dates, "Change"], rows))
    print(printable("\n".join(["", found.headline, *(f"- {note}" for note in found.notes)])))


def run(arguments: argparse.Namespace) -> int:
    history = History(say)
    found = compare(history.open(arguments.old).results(), history.open(arguments.new).results())
    if not found.changes:
        raise UserError("The two runs have no lane in common at the same load and prompt length.")
    if arguments.json:
        runs = {"old": found.old, "new": found.new}
        print_json(
            {name: {"id": each.id, "created_at": each.created_at} for name, each in runs.items()}
            | {"headline": found.headline, "notes": found.notes}
            | {"changes": [_change_json(change) for change in found.changes]}
        )
    else:
        _print(found)
    return int(arguments.fail_on_regression and found.regressed)
