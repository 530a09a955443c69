"""How often the rules disagree with labelled answers: python -m benchmarks.grading [FILE]

Each row has `question`, `expected`, `answer`, `right` and `set`. Rows are split in two by their
question. Look only at the working half when changing a rule, so that the other stays a test.
"""

import argparse
import json
import os
import re
import zlib
from pathlib import Path

from tpsgui.grading.answer_text import as_number
from tpsgui.grading.rules import is_right
from tpsgui.prompts.prompt import Prompt

TARGETS = {"right called wrong": 0.03, "wrong called right": 0.06, "closed left unsettled": 0.05}


def graded(path):
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return [
        row | {"found": is_right(row["answer"], row["expected"], Prompt(row["question"]))}
        for row in rows
    ]


def is_held_out(row):
    return zlib.crc32(row["question"].encode()) % 2 == 1


def is_closed(row):
    expected = str(row["expected"])
    return as_number(expected) is not None or re.fullmatch(r"(?i)[A-J]|yes|no|true|false", expected)


def counts(rows):
    """For each target, the rows that miss and the rows that could."""
    groups = (
        [row["found"] is False for row in rows if row["right"]],
        [row["found"] is True for row in rows if not row["right"]],
        [row["found"] is None for row in rows if is_closed(row)],
    )
    return {name: (sum(group), len(group)) for name, group in zip(TARGETS, groups, strict=True)}


def line(title, rows):
    cells = [f"{n}/{of} ({n / of:.1%})" if of else "-" for n, of in counts(rows).values()]
    cells.append(f"{sum(row['found'] is None for row in rows)}/{len(rows)}")
    return f"{title:28}" + "".join(f"{cell:24}" for cell in cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("TPSGUI_LABELLED", ".")) / "graded-answers.jsonl"
    parser.add_argument("file", nargs="?", type=Path, default=default)
    parser.add_argument("--working", action="store_true", help="that half alone, with its misses")
    arguments = parser.parse_args()
    rows = graded(arguments.file)
    working = [row for row in rows if not is_held_out(row)]
    print(" " * 28 + "".join(f"{name:24}" for name in (*TARGETS, "all unsettled")))
    print(f"{'target':28}" + "".join(f"{f'at most {most:.0%}':24}" for most in TARGETS.values()))
    print(line("working half", working))
    if arguments.working:
        for row in working:
            if row["found"] != row["right"] and (row["found"] is not None or is_closed(row)):
                print(f"\n{row['expected']!r} labelled {row['right']}, found {row['found']}")
                print(repr(row["answer"][-400:]))
        return
    print(line("held-out half", [row for row in rows if is_held_out(row)]))
    print(line("all", rows))
    for name in sorted({row["set"] for row in rows}):
        print(line(f"  {name}", [row for row in rows if row["set"] == name]))


if __name__ == "__main__":
    main()
