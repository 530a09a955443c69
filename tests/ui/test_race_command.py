import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("no_vocabulary")


def test_a_race_in_the_window_prints_json_and_leaves_the_saved_line_up_alone(home):
    lane = "demo/sprinter:tps=900,tokens=40"
    command = [sys.executable, "-m", "tpsgui", "race", "Hi", "--lane", lane, "--window", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    (result,) = json.loads(done.stdout)["lanes"]
    assert (result["lane"], result["status"], result["output_tokens"]) == (lane, "ok", 40)
    assert "Traceback" not in done.stderr
    assert not (home / "settings.json").exists()


def run_in_window(script, **environment):
    program = (
        f"from tpsgui.ui.app import run_window\nimport asyncio, os\n{script}\nrun_window(script)"
    )
    command = [sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_an_unexpected_error_shows_a_dialog_and_is_logged_without_its_values(home):
    script = """
from PySide6.QtWidgets import QDialog
async def fail():
    raise KeyError(os.environ["SECRET"])
async def script(window):
    await asyncio.wait([window.context.spawn(fail())])
    print(window.findChild(QDialog).windowTitle())
    window.close()
"""
    done = run_in_window(script, SECRET="sk-made-up-0123")
    log = (home / "errors.log").read_text()
    assert done.stdout.strip() == "Unexpected error"
    assert "KeyError" in log and "in fail" in log and "sk-made-up" not in log + done.stderr


def test_the_first_window_of_a_process_has_one_typeface():
    script = """
from PySide6.QtWidgets import QWidget
async def script(window):
    print(*{each.font().family() for each in window.findChildren(QWidget)})
    window.close()
"""
    assert run_in_window(script).stdout.split() == ["Inter"]


def test_the_window_comes_back_at_its_size():
    run_in_window(
        "async def script(w): w.resize(w.minimumSizeHint().width(), 701); "
        "w.remember_geometry(); w.close()"
    )
    assert (
        run_in_window("async def script(w): print(w.height()); w.close()").stdout.strip() == "701"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_without_a_display_it_points_to_the_terminal():
    no_display = os.environ | dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
    done = subprocess.run([sys.executable, "-m", "tpsgui"], capture_output=True, env=no_display)
    assert done.returncode == 2 and b"tpsgui race" in done.stderr
