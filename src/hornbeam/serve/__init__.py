"""The prediction server, described in docs/serving.md. It needs the `serve` extra."""

from hornbeam.core.errors import HornbeamError

try:
    from hornbeam.serve.app import create_app
    from hornbeam.serve.process import run_server
except ModuleNotFoundError as error:
    raise HornbeamError(
        f"The server needs {error.name}, which is not installed. Install Hornbeam with its "
        'serve extra: pip install ".[serve]" in a checkout.'
    ) from error

__all__ = ["create_app", "run_server"]
