"""Running an application on Uvicorn until it is told to stop."""

import os
import signal
import socket
import sys
import warnings
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hornbeam.core.errors import HornbeamWarning, InputError, option_name
from hornbeam.model import Model
from hornbeam.serve.access import Access
from hornbeam.serve.app import create_app

_MOST_HEADER_BYTES = 2**20
_SECONDS_TO_FINISH = 60


def run_server(
    model: Model,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    api_key: str | None = None,
    no_api_key: bool = False,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serve until SIGTERM or Ctrl-C, from the main thread. `on_ready` is given the address."""
    Access(api_key, no_api_key).check_address(host)
    with listen(host, port) as listener:
        app = create_app(model, api_key=api_key, no_api_key=no_api_key)
        run_app(app, listener, on_ready)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host} port {port}: {cause}. "
            f"Choose another {option_name('host')} or {option_name('port')}."
        ) from None
    # Connections inherit this. Without uvloop, each reply would otherwise wait about 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_app(app: ASGIApp, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    config = uvicorn.Config(
        app,
        http=_BoundedHeaders,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    # Uvicorn finishes its requests and then passes the signal on, to this.
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        host, port = listener.getsockname()[:2]
        on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        # The reader's notices quote a request's values, which stay out of the log.
        with warnings.catch_warnings(action="ignore", category=HornbeamWarning):
            uvicorn.Server(config).run([listener])
    finally:
        signal.signal(signal.SIGTERM, previous)


class _BoundedHeaders(HttpToolsProtocol):
    """Uvicorn's fast parser would otherwise keep headers of any length in memory."""

    _outside_body = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._outside_body += len(data)
        super().data_received(data)
        if self._outside_body > _MOST_HEADER_BYTES:
            self.transport.close()

    def on_body(self, body: bytes) -> None:
        self._outside_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._outside_body = 0
        super().on_message_complete()
