"""The entry point. A command's module is imported only when it runs, so that `--help` is quick."""

import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tpsgui.cli.arguments import build_parser
from tpsgui.cli.interrupts import EXIT_INTERRUPTED
from tpsgui.system.children import CHILD_FLAG, CHILDREN, run_as_child
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable

EXIT_BAD_INPUT = 2


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # started without a console
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
    # Before Python 3.15, Windows' files and pipes get a code page that lacks most scripts and "≈".
    widen = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A narrow encoding must not lose a result.
            stream.reconfigure(encoding="utf-8" if widen else None, errors="replace")


def _reader_has_left(error: OSError) -> bool:
    """As `head` does once it has seen enough."""
    if error.errno == errno.EINVAL:  # Windows' word for that and much else, so write again to see
        try:
            print(flush=True)
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def main(argv: Sequence[str] | None = None) -> int:
    # httpx does without its own command line, whose imports are a quarter of a child's start.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    _prepare_streams()
    words = sys.argv[1:] if argv is None else list(argv)
    if len(words) == 2 and words[0] == CHILD_FLAG and words[1] in CHILDREN:
        run_as_child(words[1])
        return 0
    arguments = build_parser().parse_args(words)
    module, function = arguments.run.split(":")
    from tpsgui.system.privacy import close_to_others
    from tpsgui.system.secrets import SecretFinder

    close_to_others()
    try:
        return int(getattr(importlib.import_module(f"tpsgui.cli.{module}"), function)(arguments))
    except UserError as error:
        print(f"tpsgui: {printable(SecretFinder().url(str(error)))}", file=sys.stderr)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except OSError as error:
        if not _reader_has_left(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
