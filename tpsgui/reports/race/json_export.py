"""The versioned JSON file that holds whole races, for `import` on any machine."""

from pathlib import Path
from typing import Any

import msgspec

from tpsgui.measure.timeline import Timeline
from tpsgui.model.round import Round
from tpsgui.model.run import Run, race_plan
from tpsgui.model.validation import checked_race
from tpsgui.reports.formats import OnProgress
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

FORMAT = "tpsgui-races"
VERSION = 1
MAX_EXPORT_BYTES = 2048 * MB


class _ExportedRace(msgspec.Struct):
    id: str
    created_at: str
    time_zone: str
    app_version: str
    lanes: list[Timeline]
    title: str = ""
    location: str = ""
    one_at_a_time: bool = False
    concurrency: int = 1
    private: bool = False

    @classmethod
    def of(cls, race: Round) -> "_ExportedRace":
        run, plan = race.run, race.run.plan
        return cls(
            *(run.id, run.created_at, run.time_zone, run.app_version, race.lanes, plan.title),
            *(run.location, plan.one_at_a_time, plan.concurrencies[0], run.private),
        )

    def race(self) -> Round:
        plan = race_plan([], self.one_at_a_time, self.title, self.concurrency)
        when_and_where = (self.created_at, self.time_zone, self.location, self.app_version)
        run = Run(self.id, plan, [], *when_and_where, self.private, kind="race")
        return Round.of_lanes(run, self.lanes)


class _Export(msgspec.Struct):
    format: str
    version: int
    races: list[_ExportedRace]


class _Heading(msgspec.Struct):
    """Enough of any JSON object to tell what it is."""

    format: Any = None
    version: Any = None
    lanes: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


def write(record: Round, path: Path, progress: OnProgress) -> None:
    data = msgspec.json.encode(_Export(FORMAT, VERSION, [_ExportedRace.of(record)])) + b"\n"
    if len(data) > MAX_EXPORT_BYTES:
        raise UserError(f"This race is over the {MAX_EXPORT_BYTES // MB} MB limit for an export.")
    path.write_bytes(data)


def read(path: Path) -> list[Round]:
    try:
        if path.stat().st_size > MAX_EXPORT_BYTES:
            raise UserError(f"{path} is over the {MAX_EXPORT_BYTES // MB} MB limit for an import.")
        if not path.is_file():
            raise UserError(f"{path} is not a file.")
        text = path.read_text(encoding="utf-8-sig")
        if text.lstrip().startswith("["):
            raise ValueError("it is a list, as `history --json` prints; use `tpsgui export`")
        _check_heading(path, msgspec.json.decode(text, type=_Heading))
        records = [checked_race(e.race()) for e in msgspec.json.decode(text, type=_Export).races]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text, so it is not a JSON export.") from None
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} is not a sound tpsgui export: {error}.") from error
    return records


def _check_heading(path: Path, heading: _Heading) -> None:
    if heading.format != FORMAT:
        what = "output of `race --json`, which has no timelines," if heading.lanes else "some JSON,"
        raise UserError(
            f"{path} is {what} not an export. Make one with `tpsgui export ID FILE.json`."
        )
    if type(heading.version) is not int or heading.version < 1:
        raise ValueError("its version is not a whole number from 1 up")
    if heading.version > VERSION:
        raise UserError(f"{path} is from a newer tpsgui. Upgrade tpsgui to import it.")
