"""Bytes as UTF-8 text, in blocks of whole lines."""

import codecs
import re
from collections.abc import Iterable, Iterator

from hornbeam.core.errors import InputError, option
from hornbeam.core.limits import MAX_CELL_LENGTH, MAX_LINE_BYTES
from hornbeam.core.schema import Reading
from hornbeam.core.wording import listed, quote
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# A model of format version 1 learned its categories as these would spell them.
_FIRST_ENCODINGS = (*_UNICODE, "cp932", "cp1252")
_ENCODINGS = (
    *_FIRST_ENCODINGS,
    *("gb18030", "big5hkscs", "cp949", "cp874"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
)
_SAMPLE_BYTES = 20_000


def text_blocks(
    blocks: Iterable[bytes], column_options: ColumnOptions, diagnostics: Diagnostics
) -> Iterator[bytes]:
    """Every line ends with a line feed, whatever it ended with."""
    rest, first = b"", True
    for block in _as_utf8(blocks, column_options, diagnostics):
        if first and block:
            block, first = block.removeprefix(codecs.BOM_UTF8), False
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield _with_line_feeds(b"".join([rest, memoryview(block)[:end]]))
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(
                f"A line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB "
                f"(and a cell may have at most {MAX_CELL_LENGTH:,} characters)."
            )
    if rest := rest.removesuffix(b"\x1a"):  # DOS ends a file so
        yield _with_line_feeds(rest + b"\n")


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    block = block.replace(b"\r\n", b"\n")
    # Text mode on Windows turns a writer's CR LF into CR CR LF.
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _as_utf8(
    blocks: Iterable[bytes], column_options: ColumnOptions, diagnostics: Diagnostics
) -> Iterator[bytes]:
    decoder, encoding = None, column_options.options.encoding
    diagnostics.encoding = encoding or "utf-8"
    try:
        for block in blocks:
            # ASCII reads alike in every encoding, so the choice waits for the first other byte.
            if decoder is None and (encoding or not block.isascii() or b"\0" in block):
                diagnostics.encoding = encoding or _detect(
                    block, column_options.reading, diagnostics
                )
                decoder = codecs.getincrementaldecoder(diagnostics.encoding)()
            yield decoder.decode(block).encode() if decoder else block
        if decoder:
            yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        at = getattr(error, "start", 0)
        near = getattr(error, "object", b"")[max(0, at - 20) : at + 20]
        raise InputError(
            f"The file is not {diagnostics.encoding} text near {near!r}. "
            f"Name its encoding with {option('encoding')}, or save it as UTF-8."
        ) from None


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-")


def _detect(block: bytes, trained: Reading | None, diagnostics: Diagnostics) -> str:
    import chardet

    other = re.search(rb"[^\x01-\x7f]", block)
    start = max(0, other.start() - 200) if other else 0
    sample = block[start : start + _SAMPLE_BYTES]
    if trained and b"\0" not in sample:
        # chardet goes by language, which a table's digits and repeated cells would drown.
        words = dict.fromkeys(re.findall(rb"[@-\xff]+", sample))
        sample = b" ".join(word for word in words if not word.isascii())
    candidates = _ENCODINGS if trained else _FIRST_ENCODINGS
    found = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if found is None:
        raise InputError(
            "The file is neither text nor a table format that Hornbeam reads. "
            f"If it is text, name its encoding with {option('encoding')}."
        )
    if trained and not is_unicode(found):
        found = trained.encoding or found
        example = sample.decode(found, "replace").split()[:3]
        diagnostics.note(
            f"Read the file as {found}, which gives {listed(example, show=quote)}. "
            f"If that is garbled, pass {option('encoding')}."
        )
    return found


def numbered_lines(blocks: Iterable[bytes]) -> Iterator[list[tuple[int, str]]]:
    """The lines of each block of text, with their numbers in the file."""
    first = 1
    for block in blocks:
        lines = block.decode().split("\n")[:-1]
        yield list(enumerate(lines, first))
        first += len(lines)
