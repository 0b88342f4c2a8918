"""The model file: one versioned file of plain data, described in docs/model-file.md."""

from pathlib import Path
from typing import Any

from hornbeam.core.errors import InputError, ModelFileError
from hornbeam.core.files import FilePath, write_atomically
from hornbeam.model import Model
from hornbeam.store.container import seal, unseal
from hornbeam.store.model import read_model, write_model


def save(model: Any, path: FilePath) -> None:
    """Write a `Model` or a fitted Hornbeam estimator. A failure leaves `path` as it was."""
    try:
        header, data = write_model(_fitted(model))
        # A file that would not load must never replace one that does.
        read_model(header, data)
        pieces = seal(header, data)
    except ModelFileError as error:
        raise ModelFileError(f"Cannot save this model: {error}.") from None
    with write_atomically(path) as file:
        file.writelines(pieces)


def load(path: FilePath) -> Model:
    """Read a saved model. Nothing in the file is run, and all of it is checked."""
    try:
        with Path(path).expanduser().open("rb") as file:
            header, data = unseal(file)
        return read_model(header, data)
    except OSError as error:
        raise ModelFileError(f"Cannot load {path}: {error.strerror}.") from None
    except ModelFileError as error:
        raise ModelFileError(f"Cannot load {path}: {error}.") from None


def _fitted(model: Any) -> Model:
    fitted = getattr(model, "model_", model)
    if isinstance(fitted, Model):
        return fitted
    name = type(model).__name__
    if hasattr(model, "learner_type"):
        raise InputError(f"This {name} is not fitted yet. Call fit before saving it.")
    raise InputError(f"save takes a Model or a fitted Hornbeam estimator, then a path; not {name}.")
