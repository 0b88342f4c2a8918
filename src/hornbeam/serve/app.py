"""The server's routes."""

from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from typing import Any, TypeAlias

import msgspec
from fastapi import FastAPI, Request, Response

from hornbeam.model import Model
from hornbeam.serve.access import Access
from hornbeam.serve.answers import ModelService
from hornbeam.serve.description import describe_api, describe_model
from hornbeam.serve.form import Form
from hornbeam.serve.intake import Intake, Queue
from hornbeam.serve.refusals import Refusal, json_reply

Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]

_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'"
)


def create_app(model: Model, *, api_key: str | None = None, no_api_key: bool = False) -> FastAPI:
    """An ASGI application for a model, with its kernels already warm."""
    access, intake, service = Access(api_key, no_api_key), Intake(), ModelService(model)
    form, form_queue = Form(model), Queue("questions from the form", 1)
    service.warm_up()

    def showing(value: Any, private: bool) -> Endpoint:
        body = msgspec.json.encode(value)

        async def endpoint(request: Request) -> Response:
            if private:
                access.check_request(request.scope)
            return json_reply(body)

        return endpoint

    # FastAPI's own documentation pages load scripts from the internet, and it can describe only
    # bodies whose fields are known when the code is written.
    app = FastAPI(openapi_url=None, exception_handlers={Refusal: _refuse})

    def answering(work: Callable[..., bytes], queue: Queue | None = None) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            access.check_request(request.scope)
            asked = work
            if request.scope["query_string"] and "interval" in request.query_params:
                asked = partial(work, interval=service.interval(request.query_params["interval"]))
            return json_reply(await intake.answer(request, asked, queue))

        return endpoint

    async def answer_form(request: Request) -> Response:
        access.check_request(request.scope)
        return json_reply(await intake.answer(request, form.reply, form_queue))

    app.add_route("/predict", answering(service.predict), methods=["POST"])
    app.add_route(
        "/explain", answering(service.explain, Queue("explanations", 2)), methods=["POST"]
    )
    app.add_route("/model", showing(describe_model(model), private=True))
    app.add_route("/openapi.json", showing(describe_api(service, access.needs_key), private=True))
    app.add_route("/health", showing({"status": "ok"}, private=False))
    app.add_route("/form", showing(form.layout, private=True))
    app.add_route("/form", answer_form, methods=["POST"])
    # The page holds nothing of the model: it asks /form, with the key if one is needed.
    app.add_route("/", _static("form.html", "text/html"))
    app.add_route("/form.js", _static("form.js", "text/javascript"))
    return app


def _static(name: str, media_type: str) -> Endpoint:
    content = files("hornbeam.serve").joinpath(name).read_bytes()

    async def endpoint(request: Request) -> Response:
        return Response(content, 200, {"Content-Security-Policy": _PAGE_POLICY}, media_type)

    return endpoint


async def _refuse(request: Request, refusal: Refusal) -> Response:
    return refusal.reply
