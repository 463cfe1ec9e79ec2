"""The route and the certificates that the program would have used, read from its environment."""

import ipaddress
import os
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from ctxdbg.capture.proxy.upstreams import LOCAL_HOSTS
from ctxdbg.capture.recorder.notices import print_notice
from ctxdbg.errors import UsageError

# OpenSSL reads SSL_CERT_FILE and SSL_CERT_DIR by itself.
_CERTIFICATE_VARIABLES = (
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "CODEX_CA_CERTIFICATE",
    "DENO_CERT",
)


def route_to(origin: URL) -> URL | None:
    """Return the proxy that leads to an upstream, or None if it is reached directly.

    aiohttp's `trust_env` is no help: it ignores ALL_PROXY and ranges, and it adds keys from `.netrc`.
    """
    proxies = getproxies()
    address = proxies.get(origin.scheme) or proxies.get("all")
    if not address or _is_exempt(origin, proxies.get("no", "")):
        return None
    with suppress(ValueError):
        proxy = URL(address if "://" in address else f"http://{address}")
        if proxy.host and proxy.scheme in ("http", "https"):
            return proxy
    raise UsageError(
        f"the proxy that your environment names for {origin} is not an HTTP proxy",
        "ctxdbg cannot forward through SOCKS. Set HTTPS_PROXY to an HTTP proxy.",
    )


def trusted_certificates() -> ssl.SSLContext:
    context = ssl.create_default_context()
    for name in _CERTIFICATE_VARIABLES:
        if path := os.environ.get(name):
            try:
                context.load_verify_locations(*((None, path) if Path(path).is_dir() else (path, None)))
            except OSError as error:
                print_notice(f"cannot load the certificates in {name}: {error.strerror}")
    return context


def _is_exempt(origin: URL, no_proxy: str) -> bool:
    host = origin.host or ""
    if host in LOCAL_HOSTS or proxy_bypass(f"{host}:{origin.port}"):
        return True
    for entry in no_proxy.lower().replace(",", " ").split():
        if entry.startswith("*") and host.endswith(entry[1:]):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
    return False
