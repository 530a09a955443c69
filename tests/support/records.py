"""Races with made-up timestamps."""

import uuid

from msgspec.structs import replace

from tests.support.timelines import finished
from tpsgui.measure.timeline import Prompt
from tpsgui.model.redaction import timeline_without_text
from tpsgui.racing.record import RaceRecord


def record(*lanes, day=1, prompt=None, **fields):
    lanes = lanes or [finished(0.5, 50, 40)]
    lanes = [replace(lane, prompt=Prompt(prompt)) if prompt else lane for lane in lanes]
    race_id = fields.pop("id", str(uuid.uuid4()))
    return RaceRecord(race_id, f"2026-01-{day:02}T12:00:00+01:00", "CET", "0.1.0", lanes, **fields)


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def without_text(race):
    return replace(race, private=True, lanes=[timeline_without_text(lane) for lane in race.lanes])
