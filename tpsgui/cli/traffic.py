"""`tpsgui traffic`: what a log holds."""

import argparse
import json
import sys
from pathlib import Path

from tpsgui.cases.log import LogSource, RequestLog
from tpsgui.prompts.traffic import Traffic
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.phrases import printable
from tpsgui.wording.traffic import traffic_facts

_JSON_KEYS = (
    *("requests", "conversations", "left_out", "first_at", "last_at", "peak_rate"),
    *("monthly_requests", "input_tokens", "output_tokens", "repeated_share"),
)


def run(arguments: argparse.Namespace) -> int:
    paths = tuple(map(Path, arguments.files))
    source = LogSource(paths, tuple(arguments.field), arguments.time_unit, arguments.block_tokens)
    try:
        log = RequestLog(source, lambda share: _show_progress(f"Reading… {share:.0%}"))
    finally:
        _show_progress("")
    print(_as_json(log.traffic) if arguments.json else _as_text(log))
    for note in log.notes.sentences():
        print(printable(SecretFinder().text(note)), file=sys.stderr)
    return 0


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:<14}\r", end="", file=sys.stderr, flush=True)


def _as_json(traffic: Traffic) -> str:
    return json.dumps({key: getattr(traffic, key) for key in _JSON_KEYS}, indent=2)


def _as_text(log: RequestLog) -> str:
    facts = traffic_facts(log)
    width = max(map(len, facts))
    return "\n".join(printable(f"{name:<{width}}  {fact}") for name, fact in facts.items())
