"""Adding exported races and benchmarks to the history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tpsgui.bench.saved.runs import Runs
from tpsgui.measure.record import RaceRecord
from tpsgui.reports.bench import json_export as bench_json
from tpsgui.reports.race import json_export
from tpsgui.store.history import History
from tpsgui.system.errors import UserError


@dataclass(frozen=True)
class Imported:
    kind: Literal["race", "benchmark"]
    id: str
    name: str
    new: bool


class _Kind(msgspec.Struct):
    format: object = None
    verdicts: object = None


def import_files(history: History, paths: Sequence[Path]) -> list[Imported]:
    """Saves nothing unless every file is sound."""
    found = [each for path in paths for each in _read(path)]
    races = [each for each in found if isinstance(each, RaceRecord)]
    unknown_ids = {race.id for race in races if not history.has(race.id)}
    if races:
        history.add(races)
    imported = []
    for each in found:
        if isinstance(each, RaceRecord):
            imported.append(Imported("race", each.id, each.name, each.id in unknown_ids))
            unknown_ids.discard(each.id)
        else:
            new = Runs(history).adopt(each.heading, each.state, each.bodies, each.rows)
            imported.append(Imported("benchmark", each.heading.id, each.heading.title, new))
    return imported


def _read(path: Path) -> Sequence[RaceRecord | bench_json.Parcel]:
    kind, text = _Kind(), ""
    # The races' reader names whatever is wrong with a file that is not JSON at all.
    with suppress(OSError, ValueError, msgspec.DecodeError, RecursionError):
        if path.is_file() and path.stat().st_size <= json_export.MAX_EXPORT_BYTES:
            text = path.read_text(encoding="utf-8-sig")
            kind = msgspec.json.decode(text, type=_Kind)
    if kind.format == bench_json.FORMAT:
        return [bench_json.decode(path, text)]
    if kind.verdicts is not None:
        raise UserError(
            f"{path} is output of `bench --json`, which has no timelines, not an export. "
            "Make one with `tpsgui export ID FILE.json`."
        )
    return json_export.read(path)
