"""Taking in requests for answers: limits on their number, size and time, and where they run."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager

from anyio import CancelScope, CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request

from hornbeam.core.limits import MAX_REQUEST_BYTES, MAX_REQUEST_SECONDS, MAX_REQUESTS_AT_ONCE
from hornbeam.serve.refusals import Refusal

_SMALL_BYTES = 4 * 2**10
_LARGE_BYTES = 256 * 2**10


class Queue:
    """Requests of one kind, which have their own threads and their own limit."""

    def __init__(self, kind: str, threads: int) -> None:
        self._kind, self._threads, self._admitted = kind, CapacityLimiter(threads), 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._admitted >= MAX_REQUESTS_AT_ONCE:
            detail = f"The server is busy with {MAX_REQUESTS_AT_ONCE} {self._kind}. Try again."
            raise Refusal(503, detail, {"Retry-After": "1"})
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, request: Request, work: Callable[[bytes], bytes], body: bytes) -> bytes:
        """Work that is still waiting for a thread is dropped when its client leaves."""
        with CancelScope() as waiting:
            watcher = asyncio.create_task(_cancel_on_disconnect(request, waiting))
            try:
                return await to_thread.run_sync(work, body, limiter=self._threads)
            finally:
                watcher.cancel()
        raise Refusal(408, "The client has left.")


class Intake:
    """Small predictions run at once. The rest queue by kind, so that none waits for another."""

    def __init__(self) -> None:
        self._batches, self._large_batches = Queue("batches", 2), Queue("large batches", 1)

    async def answer(
        self, request: Request, work: Callable[[bytes], bytes], queue: Queue | None = None
    ) -> bytes:
        """Without a `queue`, the size of the body chooses one."""
        upload = _Upload(request)
        # A place is taken only once the body is whole or large, so stalled clients hold none.
        body = await upload.read(_LARGE_BYTES)
        is_large = len(body) > _LARGE_BYTES
        if queue is None:
            if len(body) <= _SMALL_BYTES:
                return work(body)  # handing it to a thread would take longer
            queue = self._large_batches if is_large else self._batches
        with queue.place():
            if is_large:
                body = await upload.read(MAX_REQUEST_BYTES)
            return await queue.run(request, work, body)


class _Upload:
    def __init__(self, request: Request) -> None:
        _require_size(int(request.headers.get("content-length", 0)))
        self._chunks: AsyncIterator[bytes] = request.stream()
        self._deadline = asyncio.get_running_loop().time() + MAX_REQUEST_SECONDS
        self._body = bytearray()

    async def read(self, enough: int) -> bytes:
        """All of the body, or what has come by the time that it is longer than `enough`."""
        try:
            async with asyncio.timeout_at(self._deadline):
                async for chunk in self._chunks:
                    self._body += chunk
                    if len(self._body) > enough:
                        break
        except (TimeoutError, ClientDisconnect):
            detail = f"The body did not arrive within {MAX_REQUEST_SECONDS} seconds."
            raise Refusal(408, detail, {"Connection": "close"}) from None
        _require_size(len(self._body))
        return bytes(self._body)


async def _cancel_on_disconnect(request: Request, scope: CancelScope) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    scope.cancel()


def _require_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise Refusal(413, f"The body is larger than {MAX_REQUEST_BYTES // 2**20} MiB. Split it.")
