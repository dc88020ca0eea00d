"""An HTTP connection with an idle timeout. uvicorn's own applies only after a response."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

IDLE_TIMEOUT_SECONDS = 20


class Connection(H11Protocol):
    _idle_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_idle_timer()

    def data_received(self, data: bytes) -> None:
        self._restart_idle_timer()
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_idle_timer()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        # An orderly TLS close would wait for a phone that may be asleep.
        self.transport.abort()

    def _restart_idle_timer(self) -> None:
        self._cancel_idle_timer()
        self._idle_timer = self.loop.call_later(IDLE_TIMEOUT_SECONDS, self._close_if_idle)

    def _cancel_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _close_if_idle(self) -> None:
        if self.cycle and not (self.cycle.response_complete or self.cycle.more_body):
            self._restart_idle_timer()  # The client is waiting for the response.
        else:
            self.transport.close()
