"""HTTP connections that end when their client stalls. uvicorn times only the idle ones."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

SEND_SECONDS = 15.0  # the longest silence within a request
MIN_BYTES_A_SECOND = 500  # a slower request uses those seconds up too
READ_SECONDS = 60.0  # the longest that a client may leave a response unread

_TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


class TimedConnection(HttpToolsProtocol):
    _send_timer: asyncio.TimerHandle | None = None
    _read_timer: asyncio.TimerHandle | None = None
    _send_by = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def data_received(self, data: bytes) -> None:
        self._expect_request()
        earned = self._send_by + len(data) / MIN_BYTES_A_SECOND
        self._send_by = min(earned, self.loop.time() + SEND_SECONDS)
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._expect_request()  # it may have come in one piece with the end of the last
        super().on_message_begin()

    def on_message_complete(self) -> None:
        if self.cycle is None or not self.cycle.response_complete:  # else nothing times the idling
            self._expect_nothing()
        super().on_message_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._read_timer = self.loop.call_later(READ_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._read_timer:
            self._read_timer.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        self._expect_nothing()
        if self._read_timer:
            self._read_timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        if self._send_timer is None:
            self._send_by = self.loop.time() + SEND_SECONDS
            self._send_timer = self.loop.call_later(SEND_SECONDS, self._check_sender)

    def _expect_nothing(self) -> None:
        if self._send_timer:
            self._send_timer.cancel()
            self._send_timer = None

    def _check_sender(self) -> None:
        if (left := self._send_by - self.loop.time()) > 0:
            self._send_timer = self.loop.call_later(left, self._check_sender)
        elif not self.transport.is_closing():
            if self.cycle and not self.cycle.response_started:
                self.transport.write(_TIMED_OUT)
            self.transport.close()
