"""Our helper processes. Each exits when its standard input closes, so none outlives its parent."""

import subprocess
import sys
from contextlib import suppress

NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def start_child(module: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl+C is for the parent, which stops the race in good order
        creationflags=NO_CONSOLE,
    )


def stop_child(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    if child.stdin:
        with suppress(OSError):
            child.stdin.close()
