"""The `hornbeam` program: its commands, and how a failure reaches the user."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any

import typer

from hornbeam.cli.headings import GroupedCommand
from hornbeam.cli.output import notice
from hornbeam.core.errors import HornbeamError, HornbeamWarning
from hornbeam.core.provenance import VERSION

# Each is a function of that name, in the module of that name. Listed in the order of --help.
COMMANDS = [
    "train",
    "predict",
    "check",
    "inspect",
    "show",
    "explain",
    "evaluate",
    "compare",
    "report",
    "export",
    "serve",
    "warm-up",
]


def main(arguments: Sequence[str] | None = None) -> None:
    # The libraries make many objects that live to the end. Searching them for garbage, as they
    # load and again on exit, would be a fifth of a short run.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:] if arguments is None else arguments)
    if status == 130:
        # After Ctrl-C, an ordinary exit would wait for the folds that other threads are fitting.
        os._exit(status)
    if status:
        # Output that could not be written would fail again, and be reported again, on exit.
        with suppress(OSError):
            sys.stdout.close()
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and give its exit status."""
    # Python gives None for a closed stream. Notices may then be lost, but printing a result fails.
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Only the command that is asked for is imported, to keep start-up short.
    app = build_app([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", HornbeamWarning)
            warnings.showwarning = _show_warning
            status = app(list(arguments) or ["--help"], "hornbeam", standalone_mode=False)
        sys.stdout.flush()
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except BrokenPipeError:
        # The reader has left, as `head` does. Nothing more may be flushed to it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "hornbeam")
        message = getattr(error, "format_message", error.__str__)()
        notice(f"Error: {message}\nSee '{command} --help'.")
        return 2
    except HornbeamError as error:
        notice(f"Error: {error.marked}")
        return 1
    except OSError as error:
        notice(
            f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}."
        )
        return 1
    except MemoryError:
        notice("Error: Not enough memory for this table and these settings.")
        return 1
    return status if isinstance(status, int) else 0


def build_app(commands: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_hornbeam)
    for name in commands:
        own = name.replace("-", "_")
        app.command(name, cls=GroupedCommand)(getattr(import_module(f"hornbeam.cli.{own}"), own))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hornbeam {VERSION}")
        raise typer.Exit


def _hornbeam(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train, explain and deploy models that predict classes or numbers from real tables."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    notice(f"Note: {getattr(message, 'marked', message)}")
