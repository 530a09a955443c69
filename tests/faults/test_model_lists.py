import gzip
import itertools
import json

import pytest

from tests.faults.floods import DEEP, GZIP, bomb, double_bomb, endless, trickle
from tests.support.server import HANG, head, response
from tpsgui.cli.main import main
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.models import fetch_models
from tpsgui.run.racer import Racer
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

_CURSORS = itertools.count()


def another_page(_):
    return response(200, {"data": [], "last_id": str(next(_CURSORS)), "padding": "x" * 8 * MB})


LISTS = {
    "endless": ([head(), endless(b"x")], "64 MB limit"),
    "endless pages": ([another_page], "64 MB limit"),
    "bomb": ([head(200, GZIP), bomb(), HANG], "64 MB limit"),
    "double bomb": ([head(200, {"Content-Encoding": "gzip, gzip"}), double_bomb()], "server sent"),
    "damaged": ([head(200, GZIP), b"\x1f not gzip"], "damaged"),
    "bomb in an error": ([head(500, GZIP), bomb(), HANG], "HTTP 500"),
    "endless error": ([head(500), endless(b"x")], "HTTP 500"),
    "deep": ([head(), DEEP], "server sent"),
}


def add(server):
    assert main(["providers", "add", "mine", server.url, "--protocol", "anthropic"]) == 0


@pytest.mark.parametrize(("steps", "cause"), LISTS.values(), ids=LISTS)
def test_a_bad_list_is_refused(tpsgui, serve, steps, cause):
    add(serve(steps))
    code, output, errors = tpsgui("providers", "models", "mine")
    assert (code, output) == (1, "")
    assert cause in errors and len(errors) < 1000


def test_a_compressed_list_is_read_and_odd_entries_are_skipped(tpsgui, serve):
    body = json.dumps({"data": [{"id": "m"}, {"id": 7}, None, [], {"id": "n\ud83d"}]})
    add(serve(head(200, GZIP), gzip.compress(body.encode())))
    assert tpsgui("providers", "models", "mine")[:2] == (0, "m\nn\ufffd\n")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", head()], ids=["headers", "body"])
def test_a_byte_a_second_meets_the_timeout(serve, start):
    add(serve(start, trickle()))
    with pytest.raises(UserError, match=r"did not finish its model list in 1\.5 s"):
        fetch_models(Racer(print).catalog.get("mine"), Credentials(), timeout_s=1.5)
