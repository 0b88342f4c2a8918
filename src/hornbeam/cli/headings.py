"""A command's --help, with its flags under headings."""

from typing import Any

from typer.core import TyperCommand

ARGUMENTS = "Arguments"
COMMON = "Common options"
COLUMNS = "Columns and target"
DECIDING = "Deciding between two classes"
SCORING = "Scoring"
RUNNING = "Repeating and running"
STEPS = "Preprocessing, in this order"
SETTINGS = "Model settings"
READING = "Reading the table"
_ORDER = (ARGUMENTS, COMMON, COLUMNS, DECIDING, SCORING, RUNNING, STEPS, SETTINGS, READING)


class GroupedCommand(TyperCommand):
    """Typer shows headings only in Rich's boxes, which are hard to search and to copy from."""

    def sections(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """Each heading that has flags, with their usage and help."""
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _ORDER}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = ARGUMENTS if parameter.param_type_name == "argument" else COMMON
                sections[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        return {heading: records for heading, records in sections.items() if records}

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, records in self.sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(records)
