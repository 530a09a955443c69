"""Races with made-up timestamps."""

import uuid

from msgspec.structs import replace

from tests.support.timelines import finished
from tpsgui.measure.timeline import Prompt
from tpsgui.model.redaction import timeline_without_text
from tpsgui.model.round import Round
from tpsgui.model.run import Run, race_plan


def record(*lanes, day=1, prompt=None, title="", one_at_a_time=False, concurrency=1, **fields):
    lanes = lanes or [finished(0.5, 50, 40)]
    lanes = [replace(lane, prompt=Prompt(prompt)) if prompt else lane for lane in lanes]
    plan, at = race_plan([], one_at_a_time, title, concurrency), f"2026-01-{day:02}T12:00:00+01:00"
    run = Run(str(uuid.uuid4()), plan, [], at, "CET", "", "0.1.0", False, kind="race")
    return Round.of_lanes(replace(run, **fields), lanes)


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def without_text(race):
    return Round(replace(race.run, private=True), [timeline_without_text(t) for t in race.lanes])
