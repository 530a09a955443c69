"""How well model names are matched: python -m benchmarks.model_names [FILE] [--show]

Each line of the file has a `model` and the `spellings` under which hosts list it. By default it is
model-names.jsonl in the folder TPSGUI_LABELLED. Every model is compared with every spelling.
"""

import argparse
import json
import os
import re
from pathlib import Path

from tpsgui.providers.model_names import compare_models


def undated(model):
    return re.sub(r"(-0|-(20\d{6}|20\d\d-\d\d-\d\d))$", "", model)


def with_dated_copies(rows):
    """The file lists a model's dated copy apart, which tpsgui counts as the same model."""
    spellings = {}
    for row in rows:
        spellings.setdefault(undated(row["model"]), set()).update(row["spellings"])
    return [{"model": row["model"], "spellings": spellings[undated(row["model"])]} for row in rows]


def compared(rows):
    """The pairs of a model and a spelling, by the answer and by whether the file links them."""
    spellings = {spelling for row in rows for spelling in row["spellings"]}
    found = {
        (answer, linked): []
        for answer in ("same", "different", "unknown")
        for linked in (True, False)
    }
    for row in rows:
        for spelling in sorted(spellings):
            answer = compare_models(row["model"], spelling)
            found[answer, spelling in row["spellings"]].append((row["model"], spelling))
    return found


def shares(found):
    """Of linked spellings, those found. Of matches, the wrong. Of linked, those called another."""
    linked = sum(len(pairs) for (_, is_linked), pairs in found.items() if is_linked)
    right, wrong = len(found["same", True]), len(found["same", False])
    return right / linked, wrong / (right + wrong), len(found["different", True]) / linked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("TPSGUI_LABELLED", ".")) / "model-names.jsonl"
    parser.add_argument("file", nargs="?", type=Path, default=default)
    parser.add_argument("--show", action="store_true", help="list the disagreements")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.file.read_text().splitlines()]
    print(f"{len(rows)} models, {sum(len(row['spellings']) for row in rows)} spellings")
    for title, linked_rows in (
        ("as linked", rows),
        ("dated copies joined", with_dated_copies(rows)),
    ):
        found = compared(linked_rows)
        print(
            title + ": found {:.1%}, wrong {:.1%}, called different {:.1%}".format(*shares(found))
        )
    if arguments.show:
        for answer, linked in (("same", False), ("different", True), ("unknown", True)):
            for model, spelling in found[answer, linked]:
                print(f"{answer:9} {'linked' if linked else 'apart':6} {model}  {spelling}")


if __name__ == "__main__":
    main()
