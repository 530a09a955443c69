import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.invariants import check_body, check_decoded, check_stream, decoded
from tests.fuzz.samples import ABSURD, BODIES, TEXT, wire, with_one_replaced
from tests.protocols.streams import SAYS
from tests.support.chat import chunk
from tpsgui.protocols.registry import PROTOCOLS

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
quick = settings(max_examples=40)
SAYS = SAYS | {"openai-chat": chunk}
PIECES = st.sampled_from(["<think>", "</think>", "<", "</th", "ink>", " ", "\n", "a", "`", "é"])


@each_protocol
def test_the_samples_are_sound(protocol):
    result = check_stream(protocol, wire(protocol, BODIES[protocol]))
    assert (result["status"], result["answer"]) == ("ok", TEXT * 2)
    assert result["input_tokens"] and result["output_tokens"] >= 30


@each_protocol
def test_any_field_may_hold_anything(protocol):
    timelines = {}  # most fields are ignored, so many streams decode alike
    for value in ABSURD:
        for bodies in list(with_one_replaced(BODIES[protocol], value))[1:]:
            whole = decoded(protocol, wire(protocol, bodies))
            timelines[repr(whole.events)] = whole
    for whole in timelines.values():
        check_decoded(whole)


@each_protocol
@quick
@given(st.data())
def test_damaged_bytes_decode_alike_however_they_are_split(protocol, data):
    stream = bytearray(b"".join(wire(protocol, BODIES[protocol])))
    places = st.integers(0, len(stream))
    damage = st.binary(max_size=3) | st.sampled_from([b"\r", b"\r\n", b"\n\n", b"\xff"])
    for place, inserted in data.draw(st.lists(st.tuples(places, damage), max_size=3)):
        stream[place:place] = inserted
    cuts = sorted(data.draw(st.lists(places, max_size=8)))
    reads = [bytes(stream[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    split, whole = check_stream(protocol, reads), check_stream(protocol, [bytes(stream)])
    for key in ("answer", "reasoning", "error", "input_tokens"):
        assert split[key] == whole[key]


@each_protocol
@quick
@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="<"), max_size=8))
)
def test_text_comes_out_as_it_went_in(protocol, texts):
    assert decoded(protocol, [*map(SAYS[protocol], texts)]).texts() == ("", "".join(texts))


@each_protocol
@quick
@given(st.data())
def test_events_and_tags_may_come_in_any_order(protocol, data):
    events = st.sampled_from(wire(protocol, BODIES[protocol])) | PIECES.map(SAYS[protocol])
    check_stream(protocol, data.draw(st.lists(events, max_size=12)))


@each_protocol
def test_an_error_body_may_be_nested_to_any_depth(protocol):
    for depth in range(900, 1010):
        check_body(protocol, b'{"error":' * depth + b"1" + b"}" * depth)
