"""Models and results as HTML: a whole page, or a fragment for a notebook."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hornbeam.core.errors import InputError
from hornbeam.core.files import FilePath, write_atomically
from hornbeam.core.wording import percent
from hornbeam.model import Model
from hornbeam.render import style
from hornbeam.render.models import headline
from hornbeam.render.report.contents import sections_of
from hornbeam.render.report.drivers import find_drivers
from hornbeam.render.report.phrases import name
from hornbeam.render.report.summary import summarise
from hornbeam.selection.run import TrainingRun


def write_report(run: TrainingRun, path: FilePath) -> None:
    """Write the report on a run, as `train_and_score` gives, as one self-contained page."""
    if not isinstance(run, TrainingRun):
        raise InputError(
            "A report needs scores as well as a model: pass what hornbeam.train_and_score or "
            f"hornbeam.assess gives, not a {type(run).__name__}."
        )
    page = _templates().get_template("page.html").render(_context(run), contents=True)
    with write_atomically(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def view(subject: object) -> str | None:
    """None for what has no view, which tells a notebook to show its text."""
    context = _context(subject)
    return (
        _templates().get_template("view.html").render(context, contents=False)
        if context["sections"]
        else None
    )


def _context(subject: object) -> dict[str, Any]:
    model, drivers, summary = subject, None, None
    if isinstance(subject, TrainingRun):
        model, drivers = subject.model, find_drivers(subject)
        summary = summarise(subject, drivers)
    return {
        "title": f"Predicting {name(model.target)}" if isinstance(model, Model) else "",
        "subtitle": headline(model) if isinstance(model, Model) else "",
        "summary": summary,
        "sections": sections_of(subject, drivers),
    }


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("hornbeam.render.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(style=style, zip=zip)
    templates.filters.update(
        percent=percent, width=style.text_width, kind=lambda block: type(block).__name__.lower()
    )
    return templates
