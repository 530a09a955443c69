import pytest

from tests.support import timelines
from tpsgui.measure.events import End
from tpsgui.measure.timeline import Message, Prompt
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.prompts import following_up, read_prompt
from tpsgui.system.errors import UserError


def test_a_follow_up_carries_the_answer_but_not_reasoning_or_a_failed_turn():
    parts = (timelines.stream(0.1, 10, 3, "reasoning"), timelines.stream(1, 10, 2))
    answered = LaneProgress(timelines.timeline(*parts, timelines.ending()))
    turns = (Message("user", "Say words."), Message("assistant", "word word"))
    assert following_up(answered, Prompt("More")).earlier == turns
    failed = LaneProgress(timelines.timeline(*parts, End(0.0, "error", "cut", "Cut")))
    assert following_up(failed, Prompt("More")).earlier == ()


@pytest.mark.parametrize(
    "data", [b"Gr\xc3\xbc\xc3\x9fe\nx\n", b"\xef\xbb\xbfGr\xc3\xbc\xc3\x9fe\r\nx"]
)
def test_a_prompt_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "p.txt").write_bytes(data)
    assert read_prompt(tmp_path / "p.txt") == "Grüße\nx"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_prompt_file_in_another_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "p.txt").write_text("Grüße", encoding=encoding)
    with pytest.raises(UserError, match="UTF-8"):
        read_prompt(tmp_path / "p.txt")
