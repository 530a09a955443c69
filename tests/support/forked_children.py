"""Starts tpsgui's processes by forking one that has done their imports already.

Tests start hundreds, and importing is most of what each costs. A tpsgui command that a test
runs in a process of its own still starts its children in the ordinary way.
"""

import multiprocessing
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tpsgui.cli.main import main
from tpsgui.system.children import run_as_child

_PRELOADED = [
    "tpsgui.engine.runner",
    "tpsgui.demo.server",
    "tpsgui.system.pipes",
    "tpsgui.cli.race",
    __name__,
]


def _start(target, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    process = context.Process(target=target, args=(dict(os.environ), *arguments), daemon=True)
    process.start()
    return process


def _run_command(environment, words, streams, memory_bytes):
    import resource

    os.environ.clear()
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.exit(main(words))


def run_command(words, stdin_path, memory_bytes, timeout_s):
    """Returns the exit status, output and errors. The memory is for each of its processes."""
    with TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        process = _start(_run_command, words, [stdin_path, *outputs], memory_bytes)
        process.join(timeout_s)
        if process.is_alive():
            process.kill()
            raise TimeoutError(words)
        return process.exitcode, *(path.read_text(encoding="utf-8") for path in outputs)


def _run(environment, module, stdin, stdout):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(stdin.fileno(), 0)
    os.dup2(stdout.fileno(), 1)
    run_as_child(module)


class ForkedChild:
    """As much of `subprocess.Popen` as tpsgui uses."""

    def __init__(self, module):
        its_stdin, stdin = multiprocessing.Pipe(False)
        stdout, its_stdout = multiprocessing.Pipe(False)
        with its_stdin, stdin, stdout, its_stdout:
            self._process = _start(_run, module, its_stdin, its_stdout)
            self.stdin = os.fdopen(os.dup(stdin.fileno()), "wb")
            self.stdout = os.fdopen(os.dup(stdout.fileno()), "rb")
        self.pid, self.kill, self.wait = self._process.pid, self._process.kill, self._process.join

    def poll(self):
        return self._process.exitcode
