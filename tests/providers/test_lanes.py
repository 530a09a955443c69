import pytest

from tpsgui.measure.timeline import Lane
from tpsgui.protocols.openai_chat import OpenAIChat
from tpsgui.providers.lanes import distinct, parse_lane
from tpsgui.providers.urls import clean_base_url
from tpsgui.system.errors import UserError


@pytest.mark.parametrize("url", ["", "http://[::1]:80/v1"])
@pytest.mark.parametrize("model", ["m", "org/m:free", "@cf/org/m", "m@2025"])
def test_a_lane_reads_back_as_it_is_spelled(model, url):
    lane = Lane("p", model, url)
    assert parse_lane(lane.spec) == lane


@pytest.mark.parametrize("spec", ["", "demo", "/m", "p/", "p@http://a.test/v1"])
def test_what_is_not_a_lane(spec):
    with pytest.raises(UserError, match="PROVIDER/MODEL"):
        parse_lane(spec)


def test_repeated_labels_get_a_free_suffix():
    assert distinct(["a", "a", "a #2", "b"]) == ["a", "a #3", "a #2", "b"]


@pytest.mark.parametrize(
    ("pasted", "cleaned"),
    [
        (" http://a.test/v1/ \n", "http://a.test/v1"),
        ("https://a.test/v1/chat/completions?api-version=1#x", "https://a.test/v1?api-version=1"),
    ],
)
def test_pasted_urls(pasted, cleaned):
    assert clean_base_url(pasted, OpenAIChat()) == cleaned


@pytest.mark.parametrize(
    "pasted",
    [
        *("a.test/v1", "ftp://a.test", "http://", "http://a.test:99999", "http://[::1"),
        *("http://a..test", "http://a b", "http://me:hunter2@a.test"),
    ],
)
def test_bad_urls_are_refused_without_being_quoted(pasted):
    with pytest.raises(UserError, match="base URL") as refusal:
        clean_base_url(pasted, OpenAIChat())
    assert "hunter2" not in str(refusal.value)
