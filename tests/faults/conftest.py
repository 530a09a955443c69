import os
import sys

import pytest

from tests.support.forked_children import run_command
from tpsgui.system.limits import MB

MEMORY_CAP_BYTES = 700 * MB
"""For each process. A refusal that came only after swallowing the input would pass it."""
TIME_CAP_S = 180


@pytest.fixture
def tpsgui(no_vocabulary):
    """Runs the real command under both caps, and returns its exit code, output and errors."""
    if sys.platform != "linux":
        pytest.skip("capping memory needs Linux")

    def run(*arguments, stdin=os.devnull):
        done = run_command([*map(str, arguments)], stdin, MEMORY_CAP_BYTES, TIME_CAP_S)
        assert "Traceback" not in done[2], done[2]
        return done

    return run
