import json
import subprocess
import sys


def test_a_race_in_the_window_prints_json_and_leaves_the_saved_line_up_alone(home):
    lane = "demo/sprinter:tps=900,tokens=40"
    command = [sys.executable, "-m", "tpsgui", "race", "Hi", "--lane", lane, "--window", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    (result,) = json.loads(done.stdout)["lanes"]
    assert (result["lane"], result["status"], result["output_tokens"]) == (lane, "ok", 40)
    assert "Traceback" not in done.stderr
    assert not (home / "settings.json").exists()
