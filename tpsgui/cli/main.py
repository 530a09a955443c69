"""The entry point. A command's module is imported only when it runs, so that `--help` is quick."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from tpsgui.cli.arguments import build_parser
from tpsgui.system.errors import UserError

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow code page must not lose a result
    arguments = build_parser().parse_args(argv)
    module, function = arguments.run.split(":")
    try:
        return int(getattr(importlib.import_module(f"tpsgui.cli.{module}"), function)(arguments))
    except UserError as error:
        print(f"tpsgui: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
