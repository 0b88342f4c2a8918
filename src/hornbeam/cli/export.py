"""The `export` command."""

import sys
from typing import Annotated

from hornbeam.cli.options import ModelArgument, flag, split_names
from hornbeam.cli.output import notice, say
from hornbeam.core.errors import InputError
from hornbeam.core.files import check_output, write_atomically


def export(
    model: ModelArgument,
    format: Annotated[
        str | None, flag("--format onnx|sql|python", "By default, from the output's ending.")
    ] = None,
    output: Annotated[str | None, flag("--output -o FILE", "By default, standard output.")] = None,
    table: Annotated[
        str | None, flag("--table NAME", "For SQL: the table to read. By default, data.")
    ] = None,
    keep: Annotated[
        list[str] | None, flag("--keep COLUMNS", "For SQL: columns to carry along, such as an id.")
    ] = None,
) -> None:
    """Write a model, with its preprocessing, as ONNX, SQL or plain Python."""
    from hornbeam.export import choose_format, render
    from hornbeam.store import load

    output = None if output == "-" else output
    format = choose_format(format, output)
    if output is not None:
        check_output(output, [model])
    elif format == "onnx" and sys.stdout.isatty():
        raise InputError("ONNX is not text. Name a file with --output.")
    content = render(load(model), format, table=table, keep=split_names(keep))
    if output is not None:
        with write_atomically(output, [model]) as file:
            file.write(content)
        notice(f"Wrote {output}.")
    elif sys.stdout.isatty():
        say(content.decode().rstrip())
    else:
        sys.stdout.buffer.write(content)
