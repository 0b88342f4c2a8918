"""What the server says of its model, and the OpenAPI document made from the model's columns."""

from dataclasses import asdict
from typing import Any, TypeAlias, get_args

from hornbeam.core.provenance import VERSION
from hornbeam.core.schema import Column
from hornbeam.explain.shapley import Scale
from hornbeam.model import Model
from hornbeam.serve.answers import ModelService
from hornbeam.serve.fields import Field

Json: TypeAlias = dict[str, Any]

_LISTED_CATEGORIES = 20
_NUMBER, _STRING = {"type": "number"}, {"type": "string"}
_AMOUNT = {"type": ["number", "null"]}  # null where it overflows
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


def describe_model(model: Model) -> Json:
    return {
        "target": model.target,
        "classes": model.classes,
        "schema": [_describe_column(column) for column in model.schema.columns],
        "provenance": asdict(model.provenance),
    }


def describe_api(service: ModelService, needs_key: bool) -> Json:
    health = _get("health", "Whether the server is ready", _object(status=_STRING))
    about = _object(
        target=_STRING,
        classes={"type": "array"},
        schema=_list(_object(name=_STRING, kind={"enum": ["number", "category", "date"]})),
        provenance={"type": "object"},
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Hornbeam: {service.model.target}", "version": VERSION},
        "paths": {
            "/predict": {"post": _post("predict", "Prediction", service.most_predicted)},
            "/explain": {"post": _post("explain", "Explanation", service.most_explained)},
            "/model": {
                "get": _get("model", "The model's schema and provenance", about, "401", "403")
            },
            "/health": {"get": health | {"security": []}},
        },
        "components": {
            "schemas": _schemas(service),
            "securitySchemes": _KEY_SCHEMES if needs_key else {},
        },
        "security": [{name: []} for name in _KEY_SCHEMES if needs_key],
    }


def _describe_column(column: Column) -> Json:
    categories = {"categories": column.categories} if column.kind == "category" else {}
    return {
        "name": column.name,
        "kind": column.kind,
        "has_missing": column.has_missing,
    } | categories


def _schemas(service: ModelService) -> Json:
    record = _object(**{name: _field(field) for name, field in service.fields.items()})
    prediction = _object(
        label={"enum": service.model.classes},
        probabilities=_object(**dict.fromkeys(service.class_keys, _NUMBER)),
    )
    prediction["properties"]["unseen"] = {
        "type": "object",
        "description": "The fields, if any, whose category training never saw. They count as null.",
    }
    reasons = _object(
        scale={"enum": get_args(Scale)},
        toward={"enum": service.model.classes},
        baseline=_AMOUNT,
        output=_AMOUNT,
        contributions=_list(_object(column=_STRING, value={}, contribution=_AMOUNT)),
        tree={"type": ["integer", "null"]},
        path={"type": ["array", "null"], "items": _STRING},
    )
    fault = _object(loc=_list({"type": ["string", "integer"]}), msg=_STRING, type=_STRING)
    return {
        "Record": record | {"additionalProperties": False, "examples": [service.example]},
        "Prediction": prediction,
        "Explanation": {"allOf": [_named("Prediction"), reasons]},
        "Invalid": _object(detail=_list(fault)),
        "Refusal": _object(detail=_STRING),
    }


def _field(field: Field) -> Json:
    schema: Json = {"type": field.json_types}
    if field.column.kind == "date":
        schema["description"] = "A date, such as 2024-03-31 or 2024-03-31T18:30:00"
    if field.column.categories:
        schema["examples"] = field.column.categories[:_LISTED_CATEGORIES]
    return schema


def _post(name: str, answer: str, most: int) -> Json:
    records = {"oneOf": [_named("Record"), _list(_named("Record")) | {"maxItems": most}]}
    answers = {"oneOf": [_named(answer), _list(_named(answer))]}
    return {
        "operationId": name,
        "summary": f"{name.capitalize()} one record, or a list of them",
        "requestBody": {"required": True, **_content(records)},
        "responses": {
            "200": {"description": "One answer, or a list in the same order", **_content(answers)},
            "422": {"description": "A field or value is wrong", **_content(_named("Invalid"))},
            **_refusals(*_REFUSALS),
        },
    }


def _get(name: str, summary: str, schema: Json, *refusals: str) -> Json:
    responses = {"200": {"description": summary, **_content(schema)}, **_refusals(*refusals)}
    return {"operationId": name, "summary": summary, "responses": responses}


def _refusals(*statuses: str) -> Json:
    return {s: {"description": _REFUSALS[s], **_content(_named("Refusal"))} for s in statuses}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


def _named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}
