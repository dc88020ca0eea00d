"""Cancellable DNS lookups that distinguish an unknown host from a missing network.

The error code cannot: offline, Windows and macOS report every name as unknown, and online, a
domain with dead name servers gives the same temporary failure as no network does on Linux.
"""

import secrets
import socket
import threading
from concurrent.futures import Future, wait
from time import monotonic

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.hosts import IpAddress, parse_literal_addresses
from pws_desktop.core.i18n import _
from pws_desktop.network.ip_addresses import resolve_host
from pws_desktop.network.request_context import POLL_INTERVAL, RequestContext

# IANA maintains these names. They are resolved after a failed lookup, and never connected to.
CONTROL_HOSTS = ("example.com", "www.iana.org")


def resolve_or_diagnose(host: str, context: RequestContext) -> list[IpAddress]:
    """Return the addresses of `host`, or raise an ItemError that blames the host or the network."""
    result = resolve_with_timeout(host, context)
    if isinstance(result, list):
        return result
    if not _is_resolver_working(result, context):
        raise ItemError(ErrorCode.NO_NETWORK, _("no name server answers")) from result
    # The network may have returned between the two lookups.
    result = resolve_with_timeout(host, context)
    if isinstance(result, list):
        return result
    if isinstance(result, TimeoutError):
        raise ItemError(ErrorCode.TIMEOUT, _("looking up {host}").format(host=host)) from result
    raise ItemError(ErrorCode.UNKNOWN_HOST, host) from result


def resolve_with_timeout(host: str, context: RequestContext) -> list[IpAddress] | OSError:
    """Return the addresses or the lookup error. The system resolver cannot be cancelled."""
    if literal_addresses := parse_literal_addresses(host):
        return literal_addresses
    future: Future[list[IpAddress]] = Future()

    def run_resolver() -> None:
        try:
            future.set_result(resolve_host(host))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run_resolver, name="pws-resolve", daemon=True).start()
    deadline = monotonic() + context.limits.connect_timeout
    while not wait([future], POLL_INTERVAL).done:
        context.check_active()
        if monotonic() > deadline:
            return TimeoutError()
    try:
        return future.result()
    except OSError as error:
        return error


def _is_resolver_working(lookup_error: OSError, context: RequestContext) -> bool:
    # A cache can answer for a control host while offline, but not for a random name.
    if _is_temporary_failure(lookup_error) and _is_temporary_failure(
        resolve_with_timeout(f"{secrets.token_hex(8)}.{CONTROL_HOSTS[0]}", context)
    ):
        return False
    return any(isinstance(resolve_with_timeout(host, context), list) for host in CONTROL_HOSTS)


def _is_temporary_failure(result: list[IpAddress] | OSError) -> bool:
    if isinstance(result, socket.gaierror):
        return result.errno == socket.EAI_AGAIN
    return isinstance(result, OSError)
