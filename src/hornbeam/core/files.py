"""Writing files so that no failure damages what was there."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from hornbeam.core.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


def is_url(path: FilePath) -> bool:
    """Such as s3://bucket/key, which `Path` shortens to s3:/bucket/key. C:/ is a drive."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.:-]+:/", os.fspath(path)) is not None


def has_unicode_name(path: Path) -> bool:
    """Libraries that are written in Rust can open no other."""
    return re.search("[\ud800-\udfff]", str(path)) is None


def check_output(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse, before any long work, an output that is one of `inputs` or cannot be written."""
    output, inputs = Path(path).expanduser(), list(inputs)
    if is_url(path):
        raise InputError(f"Cannot write {path}: it is a URL. Write a local file, and upload that.")
    with _naming_failures(path):
        if output.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
        if output.is_file() and any(_is_same(output, source) for source in inputs if source):
            raise InputError(f"Cannot write {path}: it is also an input. Choose another name.")
        for source in inputs:
            if source and Path(source).expanduser().resolve() in output.resolve().parents:
                raise InputError(f"Cannot write {path}: any file in {source} is also an input.")
        if output.exists() and not os.access(output, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        if _is_stream(output):
            return
        folder = next(parent for parent in output.resolve().parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: {folder} is not a folder.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {path}: no permission to write in {folder}.")


@contextmanager
def write_atomically(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once the block has ended well."""
    check_output(path, inputs)
    output = Path(path).expanduser()
    with _naming_failures(path):
        if _is_stream(output):
            with output.open("wb") as stream:
                yield stream
            return
        output = output.resolve()
        output.parent.mkdir(parents=True, exist_ok=True)
        draft = output.with_name(f".{output.name[:40]}.{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(output, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(output)
        finally:
            draft.unlink(missing_ok=True)


def _is_same(output: Path, source: FilePath) -> bool:
    try:
        status = os.fstat(0) if source == "-" else Path(source).expanduser().stat()
    except OSError:
        return False
    return os.path.samestat(output.stat(), status)


def _is_stream(output: Path) -> bool:
    """A pipe or a device such as /dev/null, which must be written to and not replaced."""
    return output.exists() and not output.is_file()


@contextmanager
def _naming_failures(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
