"""Import is strict, and must still take whatever real providers send."""

import pytest

from tests.protocols.test_recordings import NAMES, replay
from tests.support.records import record, without_text
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.reports.exporting import export_race
from tpsgui.reports.race import json_export


@pytest.mark.skipif(not NAMES, reason="TPSGUI_RECORDINGS is not set")
def test_every_recording_keeps_its_figures_through_export_and_private_mode(tmp_path):
    for name in NAMES:
        lane = replay(name, 64)[0]
        lane.events[-1].at_s = max(event.at_s for event in lane.events)
        for race in (record(lane), without_text(record(lane))):
            export_race(race, tmp_path / "race.json")
            (back,) = json_export.read(tmp_path / "race.json")
            assert back == race, name
            assert figures_of(Tally.of(back.lanes[0])) == figures_of(Tally.of(lane)), name
