"""Which proxy, if any, the environment or the system names for an address."""

import ipaddress
import re
import urllib.request
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import httpx

from tpsgui.system.addresses import DEFAULT_PORTS, is_loopback

_SCHEME = re.compile(r"\s*\w+://")


def proxy_for(url: str) -> httpx.Proxy | None:
    """Loopback never uses one."""
    parts = urlsplit(url)
    proxies = urllib.request.getproxies()
    address = proxies.get(parts.scheme) or proxies.get("all")
    if not address or is_loopback(url):
        return None
    host, port = parts.hostname or "", parts.port or DEFAULT_PORTS[parts.scheme]
    exceptions = proxies.get("no", "").lower().replace(",", " ").replace(";", " ").split()
    if any(_covers(each, host, port) for each in exceptions):
        return None
    if urllib.request.proxy_bypass(parts.netloc):  # the lists of Windows and macOS
        return None
    return _parsed(address)


def _parsed(address: str) -> httpx.Proxy:
    """httpx would end a password at "#", "/" or "?", and take what comes before for the host."""
    scheme, rest = address.strip().split("://", 1) if _SCHEME.match(address) else ("http", address)
    login, _, place = rest.strip().rpartition("@")
    user, _, password = login.partition(":")
    auth = (unquote(user), unquote(password)) if login else None
    try:
        return httpx.Proxy(f"{scheme}://{place}", auth=auth)
    except (ValueError, httpx.InvalidURL):
        # The library's message would quote the address, password included.
        raise httpx.ProxyError("its address must be http://, https:// or socks5://") from None


def _covers(exception: str, host: str, port: int) -> bool:
    """An entry of NO_PROXY. urllib and httpx know neither networks nor wildcards."""
    exception = exception.removesuffix(f":{port}")
    if re.fullmatch(r"(\d+\.){1,3}\*(\.\*)*", exception):  # as Windows writes a network
        return host.replace(".", "").isdigit() and host.startswith(exception.partition("*")[0])
    with suppress(ValueError):
        network = ipaddress.ip_network(exception.replace("[", "").replace("]", ""), strict=False)
        return ipaddress.ip_address(host) in network
    domain = exception.lstrip("*.").rstrip(".")
    return exception == "*" or f".{host.rstrip('.')}".endswith(f".{domain}")
