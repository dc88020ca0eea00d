"""The space's self-signed TLS certificate. It is outside the database, so no backup has it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from pws_desktop import APP_NAME
from pws_desktop.core.files import write_private_bytes

CERTIFICATE_FILE_NAME = "phone-certificate.pem"

# iOS rejects a server certificate that is valid for more than 825 days.
_VALIDITY = timedelta(days=820)
_RENEWAL_MARGIN = timedelta(days=30)
_CLOCK_SKEW = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Certificate:
    """`path` holds the certificate and its private key. `fingerprint` is SHA-256, in hex pairs."""

    path: Path
    fingerprint: str


def ensure_certificate(directory: Path, host_names: list[str], now: datetime) -> Certificate:
    """Return the stored certificate, or a new one if it is invalid for `host_names[0]` at `now`.

    A new one keeps the old one's names, so that alternating between networks does not renew it.
    """
    path = directory / CERTIFICATE_FILE_NAME
    names = [_make_general_name(name) for name in host_names]
    with suppress(OSError, ValueError, TypeError, x509.ExtensionNotFound):
        data = path.read_bytes()
        stored = x509.load_pem_x509_certificate(data)
        stored_names = stored.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if (
            names[0] in stored_names
            and stored.not_valid_before_utc <= now < stored.not_valid_after_utc - _RENEWAL_MARGIN
            and serialization.load_pem_private_key(data, None).public_key() == stored.public_key()
        ):
            return Certificate(path, _format_fingerprint(stored))
        names += stored_names
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = _sign_certificate(key, list(dict.fromkeys(names)), now)
    pem = serialization.Encoding.PEM
    key_data = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_private_bytes(path, certificate.public_bytes(pem) + key_data)
    return Certificate(path, _format_fingerprint(certificate))


def _sign_certificate(
    key: ec.EllipticCurvePrivateKey, names: list[x509.GeneralName], now: datetime
) -> x509.Certificate:
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, APP_NAME)])
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + _VALIDITY)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        # A phone that trusts it must not thereby trust certificates for other sites.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )


def _make_general_name(host_name: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ip_address(host_name))
    try:
        return x509.DNSName(host_name.encode("idna").decode())
    except UnicodeError:
        # A computer's name need not be a valid DNS name, and then no client can request it.
        return x509.DNSName("localhost")


def _format_fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()
