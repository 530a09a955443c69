"""Base URLs as people paste them."""

import re
from urllib.parse import parse_qsl, quote, urlencode, urlsplit, urlunsplit

from tpsgui.protocols.base import Protocol
from tpsgui.system.errors import UserError
from tpsgui.system.masking import MASK


def clean_base_url(pasted: str, protocol: Protocol) -> str:
    """Errors here never quote the URL, which may hold a key."""
    import httpx  # slow to load, and a launch with presets alone never needs it

    try:
        parts = urlsplit(pasted.strip())
        valid = parts.scheme in ("http", "https") and parts.port != 0 and httpx.URL(pasted.strip())
        (parts.hostname or "").encode("idna")  # as the resolver will; it refuses "a..b"
    except (ValueError, httpx.InvalidURL):
        raise UserError("The base URL is not a valid address. Check its host and port.") from None
    if not valid or not parts.hostname or re.search(r"\s", pasted.strip()):
        raise UserError(
            "The base URL must start with http:// or https:// and have no spaces, "
            "as in http://localhost:8000/v1."
        )
    query = [(name, value) for name, value in parse_qsl(parts.query) if name != "alt"]
    if "@" in parts.netloc:
        raise UserError(
            "The base URL holds a password or key, which would be saved with every result. "
            "Take it out, and give it as the key or a secret header."
        )
    path = protocol.base_path(parts.path.rstrip("/"))
    return urlunsplit(
        (parts.scheme, parts.netloc, path, urlencode(query).replace(quote(MASK), MASK), "")
    )
