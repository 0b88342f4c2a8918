"""Keeping compiled kernels for later runs.

Numba's own files are not checked when loaded, and miss edits to a callee's file. Here a file's
name holds a hash of all kernel sources, and its content starts with a checksum.
"""

import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from hornbeam.core.errors import InputError
from hornbeam.core.files import write_atomically
from hornbeam.kernels.runtime.bounds import CHECKED

_SOURCES = xxh3_64_hexdigest(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))
)

# Called before each compile whose result can be kept.
before_compiling: list[Callable[[], None]] = []


class Cache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all of its compiler, which takes longer than a short prediction.
        rtsys.initialize(context)
        with suppress(OSError):
            content = self._path(signature, context.codegen()).read_bytes()
            if content[:8] == xxh3_64_digest(content[8:]):
                return self._impl.rebuild(context, pickle.loads(content[8:]))
        _announce("Compiling kernels for this machine. Each is compiled once.")
        for listener in list(before_compiling):
            listener()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path, content = (
            self._path(signature, compiled.codegen),
            serialize.dumps(self._impl.reduce(compiled)),
        )
        try:
            with write_atomically(path) as file:
                file.writelines([xxh3_64_digest(content), content])
            for other in path.parent.glob(f"{self._name_stem}.*.kernel"):
                if _SOURCES not in other.name:
                    other.unlink(missing_ok=True)
        except (InputError, OSError) as error:
            _announce(
                f"Compiled kernels could not be kept for later runs. {error.__cause__ or error}"
            )

    @property
    def _name_stem(self) -> str:
        return f"{self._py_func.__module__}.{self._py_func.__name__}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = repr((signature, codegen.magic_tuple(), sys.version, numba.__version__, CHECKED))
        return Path(
            self.cache_path,
            f"{self._name_stem}.{_SOURCES}.{xxh3_64_hexdigest(key.encode())}.kernel",
        )


class NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("Compiling kernels. To keep them, set NUMBA_CACHE_DIR to a writable folder.")


@cache
def _announce(message: str) -> None:
    logging.getLogger("hornbeam").warning(message)
