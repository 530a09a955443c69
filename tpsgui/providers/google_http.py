"""Has google-auth fetch its tokens through httpx, with the proxy and certificates of a race."""

from collections.abc import Mapping
from typing import NamedTuple

import httpx
from google.auth.exceptions import TransportError

from tpsgui.system.network import plain_client

_TOKEN_WAIT_S = 15


class GoogleResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: bytes


def google_request(
    url: str,
    method: str = "GET",
    body: bytes | str | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float | None = None,
    **_: object,
) -> GoogleResponse:
    """As `google.auth.transport.Request` describes."""
    try:
        with plain_client(url, min(timeout or _TOKEN_WAIT_S, _TOKEN_WAIT_S)) as client:
            response = client.request(method, url, content=body, headers=headers)
    except httpx.HTTPError as error:
        raise TransportError(type(error).__name__) from None  # type: ignore[no-untyped-call]
    return GoogleResponse(response.status_code, response.headers, response.content)
