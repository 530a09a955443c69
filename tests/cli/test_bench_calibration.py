from datetime import UTC, datetime

import msgspec

from tpsgui.cli.main import main
from tpsgui.race.calibration import Calibration


def test_a_report_made_by_the_run_quotes_the_machine_check(home, tmp_path):
    check = Calibration(datetime(2026, 3, 4, tzinfo=UTC), "0.1.0", 40, 0, 1e-4, 2e-4, 1e-4, 2e-4)
    home.mkdir()
    (home / "calibration.json").write_bytes(msgspec.json.encode({"version": 1, "latest": check}))
    plan, report = tmp_path / "plan.toml", tmp_path / "report.html"
    plan.write_text('lanes = ["demo/sprinter:ttft=1,tokens=5"]\nrounds = 1\nwarmup = 0')
    assert main(["bench", str(plan), "--report", str(report)]) == 0
    assert "Checked on 4 March 2026" in report.read_text(encoding="utf-8")
