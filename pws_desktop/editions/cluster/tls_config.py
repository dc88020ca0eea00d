"""Validate a scheduler address and the TLS certificates before connecting."""

import ssl
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.network.ip_addresses import is_loopback

_DEFAULT_PORT = 8786


@dataclass(frozen=True, slots=True)
class TlsFiles:
    ca_file: Path
    certificate_file: Path
    key_file: Path


@dataclass(frozen=True, slots=True)
class ClusterConfig:
    address: str
    certificates: TlsFiles | None = None


def build_cluster_config(
    text: str,
    ca_file: Path | None = None,
    certificate_file: Path | None = None,
    key_file: Path | None = None,
) -> ClusterConfig:
    """Require mutual TLS for a remote scheduler, since Dask runs any code its peers send."""
    certificates = None
    if ca_file and certificate_file:
        certificates = _validate_tls_files(
            TlsFiles(ca_file, certificate_file, key_file or certificate_file)
        )
    elif ca_file or certificate_file or key_file:
        raise PwsError(_("Mutual TLS needs both --tls-ca and --tls-cert."))
    expected_scheme = "tls" if certificates else "tcp"
    scheme, host, port = _parse_address(text if "://" in text else f"{expected_scheme}://{text}")
    address = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"
    if not certificates and (scheme == "tls" or not is_loopback_address(address)):
        message = _("{address} needs mutual TLS. Give --tls-ca, --tls-cert and --tls-key.")
        raise PwsError(message.format(address=address))
    if scheme != expected_scheme:
        raise PwsError(_("With certificates, the scheduler’s address must start with tls://."))
    if find_spec("distributed") is None:
        raise PwsError(_("A cluster needs Dask. Install it: pip install 'pws-desktop[cluster]'"))
    return ClusterConfig(address, certificates)


def is_loopback_address(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    # Dask resolves *.localhost through the system resolver, which may query DNS.
    return is_loopback(host) and ".localhost" not in host


def _parse_address(text: str) -> tuple[str, str, int]:
    try:
        parts = urlsplit(text)
        is_bare = not (parts.path.strip("/") or parts.query or "@" in parts.netloc)
        if parts.scheme in ("tcp", "tls") and parts.hostname and is_bare and parts.port != 0:
            return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORT
    except ValueError:
        pass
    message = _("“{text}” is not a scheduler’s address, such as tcp://127.0.0.1:8786.")
    raise PwsError(message.format(text=text))


def _validate_tls_files(files: TlsFiles) -> TlsFiles:
    context, file_names = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), str(files.ca_file)
    try:
        context.load_verify_locations(files.ca_file)
        file_names = ", ".join(map(str, dict.fromkeys([files.certificate_file, files.key_file])))
        # Reject encrypted keys: Dask would prompt for the password on every connection.
        context.load_cert_chain(files.certificate_file, files.key_file, password="")
    except OSError as error:
        format_hint = _("it must be PEM, and the key the certificate’s own, with no password")
        reason = format_hint if isinstance(error, ssl.SSLError) else error.strerror
        message = _("{files} cannot be used for TLS: {reason}.")
        raise PwsError(message.format(files=file_names, reason=reason)) from None
    return files
