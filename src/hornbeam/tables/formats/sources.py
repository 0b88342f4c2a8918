"""Opening a file or standard input, and telling its format."""

import re
import signal
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from io import BufferedReader, BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from hornbeam.core.errors import InputError, suggest
from hornbeam.core.files import FilePath, has_unicode_name, is_url
from hornbeam.core.wording import listed, quote
from hornbeam.tables.diagnostics import Diagnostics

# Polars asks the system to resume a wait after Ctrl-C, so a wait for a pipe or a lock would go on.
if hasattr(signal, "siginterrupt"):
    import_module("polars")
    signal.siginterrupt(signal.SIGINT, True)

HEAD_BYTES = 1 << 16
BLOCK_BYTES = 1 << 23

_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_OPENINGS = {
    "arff": rb"(?i)(?:%[^\r\n]*+|\s)*+@relation\s",
    "jsonl": rb'\s*\{\s*"[^\r\n:]*+:[^\r\n]*(?:\}[ \t]*[\r\n]|\Z)',
    "json": rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:',
}
_OTHER_FORMATS = {
    "a Stata file": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
    "an SPSS file": rb"\$FL[23]@",
    "a SAS file": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
}
_SUFFIXES = {".arff": "arff", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet"}


class Source(NamedTuple):
    name: str
    blocks: Iterator[bytes]
    path: Path | None  # set for a plain file, which a library may open for itself

    def whole(self) -> "Path | BytesIO":
        return self.path or BytesIO(b"".join(self.blocks))


@contextmanager
def open_source(path: FilePath, format: str | None, diagnostics: Diagnostics) -> Iterator[Source]:
    """The file's bytes, unpacked. Notes the format and compression in `diagnostics`."""
    name, file = "standard input" if path == "-" else str(path), Path(path).expanduser()
    with ExitStack() as stack:
        with _naming_failures(name, file):
            if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
                raise InputError("Nothing is piped to standard input. Give a file's name instead.")
            raw = sys.stdin.buffer if path == "-" else stack.enter_context(file.open("rb"))
            stream: IO[bytes] = raw if hasattr(raw, "peek") else BufferedReader(raw)  # type: ignore[type-var]
            if stream.peek(2)[:2] == b"\x1f\x8b":  # type: ignore[attr-defined]
                import gzip

                stream, diagnostics.compression = gzip.open(stream), "gzip"  # type: ignore[assignment]  # noqa: SIM115
            inner = file.name.lower().removesuffix(".gz")
            head = stream.read(HEAD_BYTES)
            plain = path != "-" and not diagnostics.compression and file.is_file()
            if head.startswith(b"PK\x03\x04"):
                packed = raw if plain else BytesIO(head + stream.read())
                if member := _only_table(packed, name):
                    stream, diagnostics.compression = stack.enter_context(member), "zip"
                    inner, head, plain = member.name.lower(), stream.read(HEAD_BYTES), False
                else:
                    stream = packed
                    stream.seek(len(head))
        if not head:
            raise InputError(f"Cannot read {name}: it is empty.")
        if head.startswith(b"\x89HORNBEAM"):
            raise InputError(f"Cannot read {name} as a table: it is a model file.")
        for kind, signature in _OTHER_FORMATS.items():
            if re.match(signature, head):
                raise InputError(f"Cannot read {name}: it is {kind}. Save it as CSV or Parquet.")
        diagnostics.format = format or _format(head, Path(inner).suffix)
        blocks = chain([head], _blocks(stream, name, file))
        yield Source(name, blocks, file if plain and has_unicode_name(file) else None)


def _only_table(packed: IO[bytes], name: str) -> IO[bytes] | None:
    """The one table in a zip archive; None for a workbook, which is a zip archive too."""
    archive = zipfile.ZipFile(packed)
    paths = [path for path in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX/|$)", path)]
    if "xl/workbook.xml" in paths or "xl/workbook.bin" in paths or "content.xml" in paths:
        return None
    tables = [path for path in paths if Path(path).suffix.lower() in _TABLE_SUFFIXES] or paths
    if len(tables) != 1:
        held = f"{listed(tables, show=quote)}. Unpack the one to read" if tables else "no file"
        raise InputError(f"Cannot read {name}: it is a zip archive that holds {held}.")
    try:
        return archive.open(tables[0])
    except RuntimeError:
        raise InputError(
            f"Cannot read {name}: it is encrypted, or packed in an unusual way. Unpack it first."
        ) from None


def _format(head: bytes, suffix: str) -> str:
    if head[:4] in _SIGNATURES and (head[:4] != b"PAR1" or b"\0" in head):
        return _SIGNATURES[head[:4]]
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # whatever the encoding
    found = (format for format, opening in _OPENINGS.items() if re.match(opening, text))
    return next(found, _SUFFIXES.get(suffix, "csv"))


def _blocks(stream: IO[bytes], name: str, file: Path) -> Iterator[bytes]:
    with _naming_failures(name, file):
        yield from iter(partial(stream.read, BLOCK_BYTES), b"")


@contextmanager
def _naming_failures(name: str, file: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        if is_url(name):
            raise InputError(f"Cannot read {name}: it is a URL. Download the file first.") from None
        try:
            hint = suggest(file.name, (other.name for other in file.parent.iterdir()))
        except OSError:
            hint = ""
        raise InputError(f"Cannot read {name}: there is no such file.{hint}") from None
    except (EOFError, zlib.error):
        raise InputError(
            f"Cannot read {name}: the compressed file is cut short or damaged."
        ) from None
    except zipfile.BadZipFile:
        raise InputError(
            f"Cannot read {name}: the workbook or zip archive is cut short or damaged."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
