import subprocess
import sys

import pytest

from tpsgui.system.limits import MB

MEMORY_CAP_BYTES = 700 * MB
"""For each process. A refusal that came only after swallowing the input would pass it."""
TIME_CAP_S = 180


@pytest.fixture
def tpsgui(no_vocabulary):
    """Runs the real command under both caps, and returns its exit code, output and errors."""
    if sys.platform != "linux":
        pytest.skip("capping memory needs Linux")
    capped = f'ulimit -d {MEMORY_CAP_BYTES // 1024} && exec "$@"'

    def run(*arguments, stdin=subprocess.DEVNULL):
        command = ["sh", "-c", capped, "sh", sys.executable, "-m", "tpsgui", *map(str, arguments)]
        done = subprocess.run(
            command, stdin=stdin, capture_output=True, encoding="utf-8", timeout=TIME_CAP_S
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, done.stdout, done.stderr

    return run
