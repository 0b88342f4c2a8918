"""What the server says of its model, and the OpenAPI document made from the model's columns."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, defstruct

from hornbeam.core.provenance import VERSION, Provenance, TaskName
from hornbeam.core.schema import Kind, Label
from hornbeam.explain.shapley import Scale
from hornbeam.model import Model
from hornbeam.serve.answers import ModelService
from hornbeam.serve.fields import JSON_TYPES, Field

Json: TypeAlias = dict[str, Any]

_LISTED_CATEGORIES = 20
_REFERENCE = "#/components/schemas/{name}"
_REFUSALS = {
    "401": "The API key is absent or wrong",
    "403": "The server has no API key, and was not addressed as localhost",
    "408": "The body did not arrive in time",
    "413": "The body is too large",
    "503": "Too many requests are under way",
}
_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}
_INTERVAL = {
    "name": "interval",
    "in": "query",
    "description": "The share of true values that should lie between `lower` and `upper`",
    "schema": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
    "example": 0.9,
}
_WITH_INTERVAL = Meta(description="Given if the query has `interval`")
_UNSEEN = Meta(description="The fields whose category training never saw. They count as null")
_AMOUNT = Annotated[float | None, Meta(description="Null if it overflows")]


class ColumnDescription(Struct):
    name: str
    kind: Kind
    has_missing: bool
    categories: tuple[str, ...] | UnsetType = UNSET


class ModelDescription(Struct):
    """With a `threshold`, the label is `positive` wherever its probability is at least that."""

    target: str
    task: TaskName
    classes: tuple[Label, ...]
    positive: Label | None
    threshold: float | None
    schema: list[ColumnDescription]
    provenance: Provenance


class ClassPrediction(Struct):
    label: Label
    probabilities: dict[str, float]


class NumberPrediction(Struct, kw_only=True):
    value: float
    lower: Annotated[float, _WITH_INTERVAL] | UnsetType = UNSET
    upper: Annotated[float, _WITH_INTERVAL] | UnsetType = UNSET


def describe_model(model: Model) -> ModelDescription:
    columns = [
        ColumnDescription(
            c.name, c.kind, c.has_missing, c.categories if c.kind == "category" else UNSET
        )
        for c in model.schema.columns
    ]
    output = model.output
    return ModelDescription(
        target=model.target,
        task=output.target.task,
        classes=model.classes,
        positive=None if output.positive is None else model.classes[output.positive],
        threshold=output.threshold,
        schema=columns,
        provenance=model.provenance,
    )


def describe_api(service: ModelService, needs_key: bool) -> Json:
    fields = {f"field{at}": field for at, field in enumerate(service.fields.values())}
    record = defstruct(
        "Record",
        [(key, _field_type(field)) for key, field in fields.items()],
        rename=dict(zip(fields, service.fields, strict=True)),
        forbid_unknown_fields=True,
    )
    fault = defstruct("Fault", [("loc", list[str | int]), ("msg", str), ("type", str)])
    others = {"Invalid": list[fault], "Refusal": str}  # type: ignore[valid-type]
    types = [
        record,
        *_answer_types(service.model),
        ModelDescription,
        defstruct("Health", [("status", str)]),
    ]
    types += [defstruct(name, [("detail", kind)]) for name, kind in others.items()]
    schemas = msgspec.json.schema_components(types, ref_template=_REFERENCE)[1]
    schemas["Record"]["examples"] = [service.example]
    query = [_INTERVAL] if service.model.output.intervals else []
    about = _get("model", "The model's schema and provenance", "ModelDescription", "401", "403")
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Hornbeam: {service.model.target}", "version": VERSION},
        "paths": {
            "/predict": {"post": _post("predict", "Prediction", service.most_predicted, query)},
            "/explain": {"post": _post("explain", "Explanation", service.most_explained, query)},
            "/model": {"get": about},
            "/health": {"get": _get("health", "Whether it is ready", "Health") | {"security": []}},
        },
        "components": {"schemas": schemas, "securitySchemes": _KEY_SCHEMES if needs_key else {}},
        "security": [{name: []} for name in _KEY_SCHEMES if needs_key],
    }


def _answer_types(model: Model) -> tuple[type, type]:
    base = ClassPrediction if model.classes else NumberPrediction
    unseen = "unseen", Annotated[dict[str, Any], _UNSEEN] | UnsetType, UNSET
    prediction = defstruct("Prediction", [unseen], bases=(base,), kw_only=True)
    reasons: list[tuple[str, Any]] = [
        ("scale", Scale),
        *([("toward", Label)] if model.classes else []),
        ("baseline", _AMOUNT),
        ("output", _AMOUNT),
        ("contributions", list[dict[Literal["column", "value", "contribution"], Any]]),
        ("tree", int | None),
        ("path", list[str] | None),
    ]
    return prediction, defstruct("Explanation", reasons, bases=(prediction,), kw_only=True)


def _field_type(field: Field) -> Any:
    is_date, examples = field.column.kind == "date", field.column.categories[:_LISTED_CATEGORIES]
    about = "A date, such as 2024-03-31 or 2024-03-31T18:30:00" if is_date else None
    kinds = reduce(or_, (kind for kind in JSON_TYPES if kind in field.types))
    return Annotated[kinds, Meta(description=about, examples=list(examples) or None)]


def _post(name: str, answer: str, most: int, query: list[Json]) -> Json:
    answers = _content(_one_or_many(answer, most))
    return {
        "operationId": name,
        "summary": f"{name.capitalize()} one record, or a list of them",
        "parameters": query,
        "requestBody": {"required": True, **_content(_one_or_many("Record", most))},
        "responses": {
            "200": {"description": "One answer, or a list in the same order", **answers},
            "422": {"description": "A field or value is wrong", **_content(_named("Invalid"))},
            **_refusals(*_REFUSALS),
        },
    }


def _get(name: str, summary: str, schema: str, *refusals: str) -> Json:
    responses = {
        "200": {"description": summary, **_content(_named(schema))},
        **_refusals(*refusals),
    }
    return {"operationId": name, "summary": summary, "responses": responses}


def _refusals(*statuses: str) -> Json:
    return {s: {"description": _REFUSALS[s], **_content(_named("Refusal"))} for s in statuses}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _one_or_many(name: str, most: int) -> Json:
    return {"oneOf": [_named(name), {"type": "array", "items": _named(name), "maxItems": most}]}


def _named(name: str) -> Json:
    return {"$ref": _REFERENCE.format(name=name)}
