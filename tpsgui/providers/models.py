"""Asking a provider for its models, which also tests its address and key."""

import ssl

import httpx
from socksio import SOCKSError

from tpsgui.measure.events import End
from tpsgui.measure.explanations import failure_message
from tpsgui.protocols.base import HttpRequest
from tpsgui.protocols.errors import StreamError, describe_body, http_error
from tpsgui.protocols.fields import parse
from tpsgui.providers.catalog import Provider
from tpsgui.providers.keys import Credentials, key_header
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_REPLY_BYTES
from tpsgui.system.masking import Masker
from tpsgui.system.network import plain_client

_MOST_PAGES = 50


class NoModelList(UserError):
    """No list can be had with this kind of key, which says nothing against the key."""


def fetch_models(provider: Provider, credentials: Credentials, timeout_s: float = 15) -> list[str]:
    """Blocks on the network."""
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
    masker = Masker(credentials.secrets)
    names: set[str] = set()
    url: str | None = request.url
    try:
        with plain_client(request.url, timeout_s) as client:
            for _ in range(_MOST_PAGES):
                if url is None:
                    break
                headers = request.headers | credentials.headers_for("GET", url)
                page = read_page(_get_json(client, url, headers), request.url)
                names.update(map(masker.whole, page.names))
                url = None if page.next_url == url else page.next_url
    except (httpx.HTTPError, SOCKSError) as error:
        failure = _unreachable(error, request.url)
    except StreamError as error:
        failure = error
    else:
        return sorted(names, key=str.lower) if preset.offers_models else []
    cause = masker.whole(failure.cause)[:600]
    raise UserError(failure_message(End(0.0, "error", failure.kind, cause)))


def _get_json(client: httpx.Client, url: str, headers: dict[str, str]) -> object:
    body = bytearray()
    with client.stream("GET", url, headers=headers) as response:
        for piece in response.iter_bytes():
            body += piece
            if len(body) > MAX_REPLY_BYTES:
                raise StreamError("limit", "The model list passed the reply limit")
    if not response.is_success:
        raise http_error(response.status_code, response.headers, bytes(body))
    if (parsed := parse(bytes(body))) is None:
        raise StreamError("bad_response", f"The server sent {describe_body(bytes(body))}")
    return parsed


def _unreachable(error: Exception, url: str) -> StreamError:
    kind = "proxy" if isinstance(error, httpx.ProxyError | SOCKSError) else "connection"
    cause: BaseException | None = error
    while cause:
        kind = "tls" if isinstance(cause, ssl.SSLError) else kind
        cause = cause.__cause__ or cause.__context__
    return StreamError(kind, f"Could not reach {origin(url)}: {str(error) or 'no answer in time'}")
