"""Starts tpsgui's child processes by forking one that has done their imports already.

Tests start hundreds, and importing is most of what each costs. A tpsgui command that a test
runs in a process of its own still starts its children in the ordinary way.
"""

import multiprocessing
import os

from tpsgui.system.children import run_as_child

_PRELOADED = ["tpsgui.engine.runner", "tpsgui.demo.server", "tpsgui.system.pipes", __name__]


def _run(module, environment, stdin, stdout):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(stdin.fileno(), 0)
    os.dup2(stdout.fileno(), 1)
    run_as_child(module)


class ForkedChild:
    """As much of `subprocess.Popen` as tpsgui uses."""

    def __init__(self, module):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_PRELOADED)
        (its_stdin, stdin), (stdout, its_stdout) = context.Pipe(False), context.Pipe(False)
        with its_stdin, stdin, stdout, its_stdout:
            arguments = (module, dict(os.environ), its_stdin, its_stdout)
            self._process = context.Process(target=_run, args=arguments, daemon=True)
            self._process.start()
            self.stdin = os.fdopen(os.dup(stdin.fileno()), "wb")
            self.stdout = os.fdopen(os.dup(stdout.fileno()), "rb")
        self.pid, self.kill, self.wait = self._process.pid, self._process.kill, self._process.join

    def poll(self):
        return self._process.exitcode
