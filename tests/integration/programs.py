"""Finding and running the real programs that these tests need."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest


def unavailable(reason):
    """CI installs everything, so there a gap is a failure."""
    if os.environ.get("TPSGUI_REQUIRE_INTEGRATION"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def find_program(name, variable=""):
    hint = f"; put it on PATH or name it in {variable}" if variable else ""
    found = shutil.which(os.environ.get(variable) or name)
    return found or unavailable(f"{name} is not installed{hint}")


@contextmanager
def running(command, log, **options):
    """A process that is ended on the way out, together with its children."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def wait_until(ready, process, log, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not ready():
        if process.poll() is not None or time.monotonic() > deadline:
            pytest.fail(f"{process.args[0]} did not start:\n{log.read_text(errors='replace')}")
        time.sleep(0.05)


def run_python(*arguments, env, stdin=""):
    finished = subprocess.run(
        [sys.executable, *arguments], env=env, input=stdin, capture_output=True, encoding="utf-8"
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def run_race(prompt, lanes, *flags, env):
    """Each lane's result from `tpsgui race --json`, which must succeed."""
    command = ["-m", "tpsgui", "race", prompt, "--json", *flags, "--lane", *lanes]
    return json.loads(run_python(*command, env=env | {"TPSGUI_NO_DOWNLOAD": "1"}))["lanes"]
