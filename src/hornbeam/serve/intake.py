"""Taking in requests for answers: limits on their number, size and time, and where they run."""

import asyncio
from collections.abc import Callable

from anyio import CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request

from hornbeam.core.limits import MAX_REQUEST_BYTES, MAX_REQUEST_SECONDS, MAX_REQUESTS_AT_ONCE
from hornbeam.serve.refusals import Refusal

_SMALL_BYTES = 4 * 2**10
_LARGE_BYTES = 256 * 2**10


class Intake:
    """Quick work runs at once. The rest queues in three lanes, so that none waits for another."""

    def __init__(self) -> None:
        self._in_flight = 0
        self._medium, self._large, self._slow = (CapacityLimiter(size) for size in (2, 1, 2))

    async def answer(self, request: Request, work: Callable[[bytes], bytes], slow: bool) -> bytes:
        if self._in_flight >= MAX_REQUESTS_AT_ONCE:
            detail = f"The server is busy with {MAX_REQUESTS_AT_ONCE} requests. Try again."
            raise Refusal(503, detail, {"Retry-After": "1"})
        self._in_flight += 1
        try:
            body = await _body(request)
            if len(body) <= _SMALL_BYTES and not slow:
                return work(body)  # handing it to a thread would take longer
            lane = self._slow if slow else self._large if len(body) > _LARGE_BYTES else self._medium
            return await to_thread.run_sync(work, body, limiter=lane)
        finally:
            self._in_flight -= 1


async def _body(request: Request) -> bytes:
    _require_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(MAX_REQUEST_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _require_size(len(body))
    except (TimeoutError, ClientDisconnect):
        detail = f"The body did not arrive within {MAX_REQUEST_SECONDS} seconds."
        raise Refusal(408, detail, {"Connection": "close"}) from None
    return bytes(body)


def _require_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise Refusal(413, f"The body is larger than {MAX_REQUEST_BYTES // 2**20} MiB. Split it.")
