"""Showing models and results in notebooks."""


class Viewable:
    def _repr_html_(self) -> str | None:
        from hornbeam.render.report import view

        return view(self)
