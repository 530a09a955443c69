"""Which proxy, if any, the environment or the system names for an address."""

import ipaddress
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from tpsgui.system.addresses import DEFAULT_PORTS, is_loopback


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
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        # The library's message would quote the address, password included.
        raise httpx.ProxyError("its address must be http://, https:// or socks5://") from None


def _covers(exception: str, host: str, port: int) -> bool:
    """An entry of NO_PROXY. urllib and httpx know neither networks nor wildcards."""
    exception = exception.removesuffix(f":{port}")
    with suppress(ValueError):
        network = ipaddress.ip_network(exception.replace("[", "").replace("]", ""), strict=False)
        return ipaddress.ip_address(host) in network
    domain = exception.lstrip("*.").rstrip(".")
    return exception == "*" or f".{host.rstrip('.')}".endswith(f".{domain}")
