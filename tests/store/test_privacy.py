"""Other users of the computer can read nothing that tpsgui keeps."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.billing import Vendor, priced
from tpsgui.cli.main import main
from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import write_plan
from tpsgui.system.error_log import log_error

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")
STUCK_EXPORT = """
import sys, time
from tpsgui.cli.main import main
from tpsgui.reports import archive
def write_half(source, path, *_):
    path.write_text("half")
    print(flush=True)
    time.sleep(120)
archive.write_run = write_half
sys.exit(main(sys.argv[1:]))
"""


def open_to_others(folder):
    return [path.name for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


@pytest.fixture
def run_id(serve, tmp_path, history, no_vocabulary):
    lane = priced(serve(Vendor(lambda _: 5)))
    write_plan(Plan([lane], rounds=1, spending_cap_usd=1), tmp_path / "plan.toml")
    assert main(["bench", str(tmp_path / "plan.toml")]) == 0
    return history.benchmarks()[0].id


def test_new_files_are_private_and_so_become_old_ones(run_id, history, home):
    assert main(["price", "demo/sprinter", "1", "2"]) == 0
    log_error(ValueError())
    assert history.database.read(lambda _: open_to_others(home)) == []  # with its log
    (home / "mine.txt").touch()
    for path in (home, *home.rglob("*")):
        path.chmod(0o755)
    assert main(["history"]) == 0
    assert open_to_others(home) == ["mine.txt"]


def test_a_folder_that_everyone_shares_stays_open(home):
    home.mkdir()
    home.chmod(0o1777)
    assert main(["history"]) == 0
    assert home.stat().st_mode & 0o777 == 0o777


def test_an_export_keeps_the_mode_of_the_file_that_it_replaces(run_id, tmp_path):
    (path := tmp_path / "run.tpsgui").touch(0o600)
    assert main(["export", run_id, str(path)]) == 0
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_an_interrupted_export_leaves_nothing(run_id, tmp_path, monkeypatch, name):
    out, temp = tmp_path / "out", tmp_path / "temp"
    out.mkdir(), temp.mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    command = [sys.executable, "-c", STUCK_EXPORT, "export", run_id, out / "run.tpsgui"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(getattr(signal, name))
    assert not any(out.iterdir())
    left = [path.stat().st_mode & 0o777 for path in temp.iterdir()]
    assert left == ([0o700] if name == "SIGKILL" else [])
