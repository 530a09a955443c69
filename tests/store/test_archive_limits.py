"""Archives that unpack to more than memory holds, and imports that never end."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.faults.conftest import tpsgui  # noqa: F401
from tests.store.test_migration_3 import FIXTURES
from tests.support.records import everything_in
from tpsgui.cli.main import main
from tpsgui.reports import archive
from tpsgui.system.limits import MB

ARCHIVE = FIXTURES / "archive-38f60a0.tpsgui"
HEADER, *LINES = gzip.decompress(ARCHIVE.read_bytes()).splitlines(keepends=True)
KILLED_IMPORT = """
import os, sys
from tpsgui.cli.main import main
from tpsgui.store import importing
importing._ROWS_IN_A_COMMIT = 2
importing._publish = lambda *_: os._exit(9)
main(["import", sys.argv[1]])
"""


def with_cases(count):
    return json.dumps(json.loads(HEADER) | {"cases": count}).encode() + b"\n"


def test_a_line_of_several_gigabytes_is_refused(tpsgui, tmp_path):  # noqa: F811
    (path := tmp_path / "a.tpsgui").write_bytes(
        gzip.compress(HEADER) + gzip.compress(b" " * 8 * MB) * 512
    )
    status, _, errors = tpsgui("import", path)
    assert status == 2 and "a line over the 128 MB limit" in errors


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([with_cases(10**7)], "the limit is 1,000,000 prompts"),
        ([with_cases(9), *[b" " * MB + LINES[0]] * 9], "2 MB limit for prompts"),
        ([HEADER, *LINES[:3], *(b" " * MB + line for line in LINES[3:])], "100 times its size"),
    ],
    ids=["count", "cases", "requests"],
)
def test_other_limits_are_named(tmp_path, monkeypatch, capsys, history, lines, message):
    monkeypatch.setattr(archive, "MAX_CASES_BYTES", 2 * MB)
    (path := tmp_path / "a.tpsgui").write_bytes(gzip.compress(b"".join(lines)))
    assert main(["import", str(path)]) == 2 and message in capsys.readouterr().err
    assert not history.runs()


def test_a_killed_import_is_gone_at_the_next_look(history, home):
    assert subprocess.run([sys.executable, "-c", KILLED_IMPORT, ARCHIVE]).returncode == 9
    assert b"customers.csv" in everything_in(home)
    assert not history.runs()
    assert b"customers.csv" not in everything_in(home)
