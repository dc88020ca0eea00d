"""TLS contexts that trust the system's roots, and those named in environment variables."""

import os
import ssl
import sys
from functools import cache
from pathlib import Path

import certifi
import truststore

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.network.sockets import CancellableTlsSocket

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
# These systems verify through an API, which also downloads roots on demand.
_HAS_NATIVE_VERIFIER = sys.platform in ("win32", "darwin")
# Debian, Fedora, SUSE and Alpine. A bundled OpenSSL has the default paths of its build machine.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def get_tls_context(protocol: str) -> ssl.SSLContext:
    """Return a context for one connection. Each `protocol` has its own, because HTTP sets ALPN."""
    ca_paths = tuple(filter(None, map(os.environ.get, _CA_VARIABLES)))
    if _HAS_NATIVE_VERIFIER:
        return _create_native_context(ca_paths)
    return _get_openssl_context(ca_paths, (protocol, os.environ.get("SSL_CERT_DIR")))


def _create_native_context(ca_paths: tuple[str, ...]) -> ssl.SSLContext:
    """It is not shared: truststore locks a context for the whole of each handshake."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # truststore does not forward this attribute. Its `wrap_socket` still verifies the peer.
    context._ctx.sslsocket_class = CancellableTlsSocket
    _load_roots(context, ca_paths)
    return context


@cache
def _get_openssl_context(ca_paths: tuple[str, ...], _cache_key: object) -> ssl.SSLContext:
    """truststore is not used with OpenSSL, where it parses all roots again per connection."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.sslsocket_class = CancellableTlsSocket
    # Unlike `create_default_context`, no VERIFY_X509_STRICT: many corporate roots fail it.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_default_verify_paths()
    bundle = next(filter(os.path.isfile, _SYSTEM_BUNDLES), None) or certifi.where()
    _load_roots(context, (bundle, *ca_paths))
    return context


def _load_roots(context: ssl.SSLContext, ca_paths: tuple[str, ...]) -> None:
    for ca_path in ca_paths:
        try:
            if Path(ca_path).is_dir():
                context.load_verify_locations(capath=ca_path)
            else:
                context.load_verify_locations(ca_path)
        except OSError as error:
            detail = _("no certificates can be read from {path}").format(path=ca_path)
            raise ItemError(ErrorCode.TLS, detail) from error
