"""The `serve` command."""

from typing import Annotated

import typer

from hornbeam.cli.options import ModelArgument
from hornbeam.cli.output import notice


def serve(
    model: ModelArgument,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    api_key: Annotated[
        str | None,
        typer.Option(
            metavar="KEY",
            envvar="HORNBEAM_API_KEY",
            help="What clients must send. Prefer the variable: other users can see a flag.",
        ),
    ] = None,
    no_api_key: Annotated[
        bool, typer.Option("--no-api-key", help="Answer anyone who can reach the address.")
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
