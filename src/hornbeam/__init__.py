"""Exact, fast classifiers for real tables."""

import lazy_loader

from hornbeam.core import display, forks  # noqa: F401 - forks must be watching before any fork
from hornbeam.core.provenance import VERSION as __version__  # noqa: F401

# The names in __init__.pyi load on first use, so predicting never imports what training needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _as_text(subject: object) -> str:
    from hornbeam.render.text import as_text

    return as_text(subject)


def _as_html(subject: object) -> str | None:
    from hornbeam.render.report import view

    return view(subject)


display.RENDERERS.update(text=_as_text, html=_as_html)
