from concurrent.futures import ThreadPoolExecutor

import pytest

from tpsgui.system.errors import UserError
from tpsgui.system.files import replacing
from tpsgui.system.json_file import JsonFile, Versioned


class Counter(Versioned):
    count: int = 0


def increment(file):
    with file.editing() as content:
        content.count += 1


@pytest.mark.parametrize("damage", [b"", b'{"count": ', b"[]", b'{"count": "x"}', b"\xff\xfe"])
def test_a_damaged_file_is_kept_aside(tmp_path, damage):
    path, notes = tmp_path / "a.json", []
    path.write_bytes(damage)
    file = JsonFile(path, Counter, notes.append)
    increment(file)
    (kept,) = tmp_path.glob("a.json.damaged-*")
    assert (kept.read_bytes(), file.load().count) == (damage, 1)
    assert len(notes) == 1 and str(kept) in notes[0]


def test_a_newer_file_is_left_untouched(tmp_path):
    path, text = tmp_path / "a.json", '{"version": 2, "count": "many"}'
    path.write_text(text)
    with pytest.raises(UserError, match="newer tpsgui"):
        increment(JsonFile(path, Counter, print))
    assert path.read_text() == text


def test_edits_at_once_lose_nothing(home):
    files = [JsonFile(home / "a.json", Counter, print) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, files))
    assert files[0].load().count == 8


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.json"
    path.write_text("old")
    with pytest.raises(OSError), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
