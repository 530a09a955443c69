"""`tpsgui compare`."""

import argparse
from pathlib import Path

from tpsgui.cli.output import console, print_json, print_table, say
from tpsgui.decision.changes import Comparison, compare
from tpsgui.model.stages import Stage
from tpsgui.reports.bench.summary_json import stage_json
from tpsgui.reports.exporting import export_changes
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable
from tpsgui.wording.bench.changes import NOTHING_IN_COMMON, ChangesPage, changes_page
from tpsgui.wording.bench.settings import change_text


def _json(found: Comparison, page: ChangesPage) -> dict[str, object]:
    runs = {"old": found.old.results, "new": found.new.results}
    simulated = {lane.label: lane.simulated for lane in found.new.results.lanes}
    return {
        **{name: {"id": run.id, "created_at": run.created_at} for name, run in runs.items()},
        "headline": page.headline,
        "notes": page.notes,
        "settings": [
            {"lane": each.lane, "setting": each.setting, "change": change_text(each, False)}
            for each in found.differences
        ],
        "changes": [
            {key: getattr(each, key) for key in ("lane", "metric", "old", "new", "verdict")}
            | {"simulated": simulated[each.lane], "model_judged": each.is_model_judged}
            | stage_json(each.stage or Stage(0))
            for each in found.changes
        ],
    }


def run(arguments: argparse.Namespace) -> int:
    history = History(say)
    old, new = history.open(arguments.old), history.open(arguments.new)
    if "diagnosis" in (old.kind, new.kind):
        from tpsgui.cli.diagnose import compare_saved

        return compare_saved(old, new, arguments)
    # A race has its lanes' settings in its timelines, and not in its plan.
    both = (each.race() if each.kind == "race" else each for each in (old, new))
    found = compare(*(each.results() for each in both))
    if not found.changes:
        raise UserError(NOTHING_IN_COMMON)
    page = changes_page(found)
    if arguments.json:
        print_json(_json(found, page))
    else:
        print_table(page.table, console())
        print(printable("\n".join([page.headline, *(f"- {note}" for note in page.notes)])))
    for path in map(Path, arguments.report):
        export_changes(old, new, path)
        say(f"Wrote {path}")
    return int(arguments.fail_on_regression and found.regressed)
