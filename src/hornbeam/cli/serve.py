"""The `serve` command."""

from typing import Annotated

from hornbeam.cli.options import ModelArgument, flag
from hornbeam.cli.output import notice


def serve(
    model: ModelArgument,
    host: Annotated[
        str, flag("--host ADDRESS", "Any but a loopback address needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, flag("--port", "0 takes any free port.", min=0, max=65535)] = 8000,
    api_key: Annotated[
        str | None,
        flag(
            "--api-key KEY",
            "What clients must send. Prefer the variable: other users can see a flag.",
            envvar="HORNBEAM_API_KEY",
        ),
    ] = None,
    no_api_key: Annotated[
        bool, flag("--no-api-key", "Answer anyone who can reach the address.")
    ] = False,
) -> None:
    """Answer predictions over HTTP."""
    from hornbeam.serve import run_server
    from hornbeam.store import load

    run_server(
        load(model),
        host,
        port,
        api_key=api_key,
        no_api_key=no_api_key,
        on_ready=lambda address: notice(f"Serving {model} at {address} (Ctrl-C stops it)"),
    )
