"""Taking in requests for answers: limits on their number, size and time, and where they run."""

import asyncio
import time
from collections.abc import Callable

from anyio import CapacityLimiter, to_thread
from starlette.types import Receive, Scope

from hornbeam.core.limits import MAX_REQUEST_BYTES, MAX_REQUEST_SECONDS, MAX_REQUESTS_AT_ONCE
from hornbeam.serve.refusals import Refusal

_SMALL_BYTES = 4 * 2**10
_LARGE_BYTES = 256 * 2**10


class Intake:
    """Quick work runs at once. The rest queues in three lanes, so that none waits for another."""

    def __init__(self) -> None:
        self._in_flight = 0
        self._medium, self._large, self._slow = (CapacityLimiter(size) for size in (2, 1, 2))
        # One timer watches all the bodies on their way: one each would cost a tenth of a request.
        self._deadlines: dict[asyncio.Timeout, float] = {}
        self._watching = False

    async def answer(
        self, scope: Scope, receive: Receive, work: Callable[[bytes], bytes], slow: bool
    ) -> bytes:
        if self._in_flight >= MAX_REQUESTS_AT_ONCE:
            detail = f"The server is busy with {MAX_REQUESTS_AT_ONCE} requests. Try again."
            raise Refusal(503, detail, {"Retry-After": "1"})
        self._in_flight += 1
        try:
            body = await self._body_in_time(scope, receive)
            if len(body) <= _SMALL_BYTES and not slow:
                return work(body)  # handing it to a thread would take longer
            lane = self._slow if slow else self._large if len(body) > _LARGE_BYTES else self._medium
            return await to_thread.run_sync(work, body, limiter=lane)
        finally:
            self._in_flight -= 1

    async def _body_in_time(self, scope: Scope, receive: Receive) -> bytes:
        timeout = asyncio.timeout(None)
        try:
            async with timeout:
                self._deadlines[timeout] = time.monotonic() + MAX_REQUEST_SECONDS
                if not self._watching:
                    self._watch()
                return await _body(scope, receive)
        except (TimeoutError, ConnectionResetError):
            detail = f"The body did not arrive within {MAX_REQUEST_SECONDS} seconds."
            raise Refusal(408, detail, {"Connection": "close"}) from None
        finally:
            self._deadlines.pop(timeout, None)

    def _watch(self) -> None:
        loop, now = asyncio.get_running_loop(), time.monotonic()
        for overdue in [timeout for timeout, end in self._deadlines.items() if end <= now]:
            del self._deadlines[overdue]
            overdue.reschedule(loop.time())
        self._watching = bool(self._deadlines)
        if self._watching:
            loop.call_later(min(self._deadlines.values()) - now, self._watch)


async def _body(scope: Scope, receive: Receive) -> bytes:
    _require_size(int(dict(scope["headers"]).get(b"content-length", 0)))
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        _require_size(len(body))
        if not message.get("more_body"):
            return bytes(body)
    raise ConnectionResetError


def _require_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise Refusal(413, f"The body is larger than {MAX_REQUEST_BYTES // 2**20} MiB. Split it.")
