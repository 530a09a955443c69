import pytest
from hypothesis import given
from hypothesis import strategies as st

from tpsgui.engine.http import ChunkedDecoder
from tpsgui.protocols.errors import StreamError


@given(
    st.lists(st.binary(min_size=1, max_size=40)),
    st.sampled_from([b"%x", b"%X", b"00%x ", b"%x;name=value"]),
    st.integers(1, 100),
)
def test_content_survives_any_split(contents, size_format, step):
    framed = b"".join(size_format % len(each) + b"\r\n" + each + b"\r\n" for each in contents)
    framed += b"0\r\nTrailer: x\r\n\r\n"
    chunks = ChunkedDecoder()
    pieces = [p for at in range(0, len(framed), step) for p in chunks.feed(framed[at : at + step])]
    assert b"".join(pieces) == b"".join(contents) and chunks.ended


def test_content_does_not_wait_for_the_end_of_its_chunk():
    chunks = ChunkedDecoder()
    assert list(chunks.feed(b"ff\r\nabc")) == [b"abc"] and not chunks.ended


@pytest.mark.parametrize("damage", [b"xx", b"\r\n-1\r\n", b"\r\n\r\n", b"\r\n" + b"1" * 5000])
def test_content_before_damage_is_kept(damage):
    pieces = ChunkedDecoder().feed(b"1\r\na" + damage)
    assert next(pieces) == b"a"
    with pytest.raises(StreamError, match="valid HTTP"):
        next(pieces)
