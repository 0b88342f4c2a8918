"""MkDocs hooks that add the two references, and the pages that live outside docs/."""

import html
import inspect
import re
import textwrap
from pathlib import Path

import typer
from mkdocs.structure.files import File

import hornbeam as hb
from hornbeam.cli.app import COMMANDS, build_app
from hornbeam.learners.settings import declared

ROOT = Path(__file__).resolve().parent.parent
OUTSIDE = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "examples/*.*"]
# Other settings take their meaning from their flags' help.
WITHOUT_FLAGS = {
    "n_jobs": "how many threads; None is every core",
    "random_state": "the seed",
    "criterion": "what a split reduces",
}


def on_files(files, config):
    for path in (path for pattern in OUTSIDE for path in ROOT.glob(pattern)):
        name = path.relative_to(ROOT).as_posix()
        name = "index.md" if name == "README.md" else name
        files.append(File.generated(config, name, abs_src_path=str(path)))
    files.append(File.generated(config, "api.md", content="\n".join(python_reference())))
    files.append(File.generated(config, "commands.md", content="\n".join(command_reference())))
    return files


def on_page_markdown(markdown, page, config, files):
    """Links are written for the repository. On the site, its root and docs/ are one folder."""
    up = "../" * page.file.src_uri.count("/")
    markdown = re.sub(rf"\]\({re.escape(up)}(\.\./|docs/)", f"]({up}", markdown)
    markdown = markdown.replace(f"]({up}examples)", f"]({up}examples/README.md)")
    return markdown.replace(f"]({up}README.md", f"]({up}index.md")


def table(header, rows):
    yield ""
    for row in [header, ["---"] * len(header), *rows]:
        yield f"| {' | '.join(row)} |"
    yield ""


def section_of(member):
    if not isinstance(member, type):
        return "Functions"
    if issubclass(member, Exception):
        return "Errors and warnings"
    if member is hb.Model:
        return "The trained model"
    return "Estimators" if hasattr(member, "learner_type") else "Preprocessing steps"


def python_reference():
    yield "# Python reference\n\nThese names are in `hornbeam`, which examples import as `hb`."
    members = [getattr(hb, name) for name in hb.__all__]
    for section in (
        "Functions",
        "The trained model",
        "Estimators",
        "Preprocessing steps",
        "Errors and warnings",
    ):
        yield f"\n## {section}\n"
        if section == "Estimators":
            yield 'Settings are keywords. Where a flag takes `a=3,b=1`, give `{"a": 3, "b": 1}`.\n'
        for member in (member for member in members if section_of(member) == section):
            yield f"### {member.__name__}\n"
            if section == "Estimators":
                yield from table(["Setting", "Default", "Meaning", "Allowed"], settings_of(member))
            elif section in ("Functions", "Preprocessing steps"):
                yield f"```python\n{call_of(member)}\n```\n"
            yield f"::: {member.__module__}.{member.__name__}\n"
            if member in (hb.read_table, hb.train):
                yield f"All keywords: {', '.join(f'`{name}`' for name in options_of(member))}.\n"


def options_of(function):
    """The keywords that `list_keywords` put in place of `**options`."""
    parameters = inspect.signature(function).parameters.values()
    return sorted((each.name for each in parameters if each.default is ...), key=str.lower)


def call_of(member):
    options = options_of(member)
    named = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(member).parameters.values()
        if each.name not in options
    ]
    rest = [
        inspect.Parameter(
            "keywords" if member is hb.read_table else "options", inspect.Parameter.VAR_KEYWORD
        )
    ]
    call = f"hb.{member.__name__}{inspect.Signature(named + rest * bool(options))}"
    return textwrap.fill(call, 76, subsequent_indent="    ")


def settings_of(estimator):
    settings = declared(estimator.learner_type.settings_type)
    for name, default in estimator().get_params().items():
        known = settings.get(name)
        meaning, allowed = (known.help, known.allowed.words) if known else ("", "")
        yield f"`{name}`", f"`{default!r}`", meaning or WITHOUT_FLAGS.get(name, ""), allowed


def command_reference():
    yield "# Command reference\n\n`hornbeam COMMAND --help` prints the same."
    for name, command in typer.main.get_command(build_app(COMMANDS)).commands.items():
        context = command.context_class(command, info_name=name)
        usage = " ".join(command.collect_usage_pieces(context))
        yield f"\n## {name}\n\n{command.help}\n\n```text\nhornbeam {name} {usage}\n```"
        for heading, records in command.sections(context).items():
            rows = [(f"`{flag}`", html.escape(meaning)) for flag, meaning in records]
            yield from table([heading, "Meaning"], rows)
