import inspect
from dataclasses import fields

import pytest

import hornbeam as hb
from hornbeam.api.options import TrainingOptions
from hornbeam.fitting.recipe import Recipe
from hornbeam.learners.settings import SETTINGS
from hornbeam.tables.options import ReadOptions


def test_the_typed_keywords_are_those_that_are_taken():
    taken = {field.name for kind in (Recipe, ReadOptions) for field in fields(kind)} | {*SETTINGS}
    taken -= {"target", "model", "settings", "reading"}
    assert set(TrainingOptions.__annotations__) == taken | {"random_state"}


@pytest.mark.parametrize("name", sorted(hb.__all__))
def test_a_public_name_has_a_docstring_and_lists_its_keywords(name):
    public = getattr(hb, name)
    assert public.__doc__
    assert all(p.kind != p.VAR_KEYWORD for p in inspect.signature(public).parameters.values())
