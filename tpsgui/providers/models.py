"""Asking a provider for its models, which also tests its address and key."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing

import httpx
from socksio import SOCKSError

from tpsgui.measure.events import End
from tpsgui.protocols.base import HttpRequest
from tpsgui.protocols.errors import (
    StreamError,
    describe_body,
    http_error,
    noting_absent_key,
    proxy_failure,
)
from tpsgui.protocols.fields import parse
from tpsgui.protocols.model_list import ModelPage
from tpsgui.protocols.unpacking import Unpacker
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.keys import key_header
from tpsgui.providers.provider import Provider
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_REPLY_BYTES, MB
from tpsgui.system.masking import Masker
from tpsgui.system.network import (
    MOST_REDIRECTS,
    USER_AGENT,
    absent_proxy,
    reason_for,
    redirect_to_follow,
    tls_cause,
    transport_options,
)
from tpsgui.text.failures import failure_message

_MOST_PAGES = 50
_ERROR_BODY_BYTES = 1 << 16
_HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}


class NoModelList(UserError):
    """No list can be had with this kind of key, which says nothing against the key."""


class KeyRefused(UserError):
    """The server wants a key, or another one."""


def fetch_models(provider: Provider, credentials: Credentials, timeout_s: float = 15) -> list[str]:
    """Blocks on the network, for at most `timeout_s` in all. Call it outside any event loop."""
    preset, protocol = provider.preset, provider.protocol
    if (
        not preset.key_lists_models
        and key_header(provider, "").keys() <= credentials.headers.keys()
    ):
        raise NoModelList(
            f"{provider.title} lists no models for an API key. Type the model's name."
        )
    request, read_page = protocol.models_request(provider.base_url), protocol.model_page
    if own := preset.model_list:
        request, read_page = HttpRequest(own.url(provider.base_url), {}, request.headers), own.page
    request = HttpRequest(request.url, {}, request.headers | provider.headers)
    masker = Masker(credentials.secrets)
    try:
        # httpx times each read alone, so only cancelling can stop a server that trickles.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            listed = runner.run(
                asyncio.wait_for(_names(request, credentials, read_page), timeout_s)
            )
    except TimeoutError:
        late = f"{origin(request.url)} did not finish its model list in {timeout_s:g} s"
        failure = StreamError("connection", late)
    except (OSError, httpx.HTTPError, SOCKSError) as error:
        failure = _unreachable(error, request.url)
    except StreamError as error:
        failure = noting_absent_key(error, key_was_sent=bool(credentials.secrets))
    else:
        names = set(map(masker.whole, listed))
        return sorted(names, key=str.lower) if preset.offers_models else []
    cause = masker.whole(failure.cause)[:600]
    error_type = KeyRefused if failure.kind == "auth" else UserError
    raise error_type(failure_message(End(0.0, "error", failure.kind, cause)))


async def _names(
    request: HttpRequest, credentials: Credentials, read_page: Callable[[object, str], ModelPage]
) -> set[str]:
    names: set[str] = set()
    url, room_bytes = request.url, MAX_REPLY_BYTES
    transport = httpx.AsyncHTTPTransport(**transport_options(url))
    async with httpx.AsyncClient(transport=transport, timeout=None, headers=_HEADERS) as client:
        for _ in range(_MOST_PAGES):
            headers = request.headers | credentials.headers_for("GET", url)
            sending = _get(client, credentials.unmasked(url)[0], headers)
            async with aclosing(await sending) as response:
                if not response.is_success:
                    body = await _body(response, _ERROR_BODY_BYTES)
                    raise http_error(response.status_code, response.headers, body, url)
                body = await _body(response, room_bytes)
            if (room_bytes := room_bytes - len(body)) < 0:
                limit = f"{MAX_REPLY_BYTES // MB} MB"
                raise StreamError("limit", f"The model list passed the {limit} limit")
            if (parsed := parse(body)) is None:
                start = body[:_ERROR_BODY_BYTES]
                raise StreamError("bad_response", f"The server sent {describe_body(start)}")
            page = read_page(parsed, request.url)
            names.update(page.names)
            if page.next_url is None or page.next_url == url:
                break
            url = page.next_url
    return names


async def _get(client: httpx.AsyncClient, url: str, headers: Mapping[str, str]) -> httpx.Response:
    response = await client.send(client.build_request("GET", url, headers=headers), stream=True)
    for _ in range(MOST_REDIRECTS):
        if not (target := redirect_to_follow(response)):
            break
        await response.aclose()
        request = client.build_request("GET", target, headers=headers)
        response = await client.send(request, stream=True)
    return response


async def _body(response: httpx.Response, most_bytes: int) -> bytes:
    """Stops just past `most_bytes`."""
    body, unpacker = bytearray(), Unpacker(response.headers)
    async for piece in response.aiter_raw():
        for content in unpacker.feed(piece):
            body += content
            if len(body) > most_bytes:
                return bytes(body)
    return bytes(body)


def _unreachable(error: Exception, url: str) -> StreamError:
    if (proxy := absent_proxy(error, url)) or isinstance(error, httpx.ProxyError | SOCKSError):
        return proxy_failure(origin(url), reason_for(error), proxy)
    if cause := tls_cause(error, url):
        return StreamError("tls", cause)
    return StreamError("connection", f"Could not reach {origin(url)}: {reason_for(error)}")
