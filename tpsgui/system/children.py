"""Our helper processes. Each exits when its standard input closes, so none outlives its parent."""

import os
import runpy
import subprocess
import sys
from contextlib import suppress

from tpsgui.system.limits import MAX_STREAMS

NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
CHILD_FLAG = "--child"
CHILDREN = ("tpsgui.demo", "tpsgui.engine", "tpsgui.reports")

# Connections also stand idle or ready, and try several addresses at once. macOS allows 10,240.
_OPEN_FILES = 4 * MAX_STREAMS
# glibc would keep what one thread frees, such as after loading the vocabulary, from the others.
_ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}


def _tpsgui_command() -> tuple[list[str], dict[str, str]]:
    """Its words, and the variables that it needs."""
    if getattr(sys, "frozen", False):  # in a bundle the executable is tpsgui itself, not Python
        return [sys.executable], {}
    python, variables = sys.executable, dict[str, str]()
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        # A virtual environment's python.exe only launches the real one, and killing it as it does
        # so strands that. This is how multiprocessing goes round it.
        python, variables = vars(sys)["_base_executable"], {"__PYVENV_LAUNCHER__": sys.executable}
    return [python, "-P", "-m", "tpsgui"], variables


def start_child(module: str) -> subprocess.Popen[bytes]:
    command, variables = _tpsgui_command()
    return subprocess.Popen(
        [*command, CHILD_FLAG, module],
        env=os.environ | variables | _ONE_HEAP,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        start_new_session=True,  # Ctrl+C is for the parent, which stops the race in good order
        creationflags=NO_CONSOLE,
    )


def stop_child(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    if child.stdin:
        with suppress(OSError):
            child.stdin.close()


def run_as_child(module: str) -> None:
    """The other end of `start_child`."""
    _allow_open_files()
    _move_standard_input()
    runpy.run_module(module, run_name="__main__")


def _allow_open_files() -> None:
    """macOS allows 256 unless asked, which is fewer than the streams that we measure."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _move_standard_input() -> None:
    """On Windows, loading a library that inspects descriptor 0 hangs while a thread reads it."""
    # Closing the copy, as Python would at exit, waits for that thread too.
    sys.stdin = os.fdopen(os.dup(0), encoding="utf-8", closefd=False)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
