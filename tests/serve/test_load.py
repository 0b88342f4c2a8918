import asyncio
import http.client
import json
import signal
import threading
import time
from contextlib import ExitStack, closing

import httpx
import pytest

from hornbeam.cli.app import run
from hornbeam.core.limits import MAX_REQUEST_BYTES, MAX_REQUESTS_AT_ONCE
from hornbeam.serve import create_app
from hornbeam.serve.answers import ModelService


def begin(server, length):
    """A request whose headers are sent, and whose body the server has asked for or refused."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)
    connection.request("POST", "/predict", headers={"Content-Length": length})
    server.client.get("/health")
    return closing(connection)


def in_process(model):
    transport = httpx.ASGITransport(create_app(model))
    return httpx.AsyncClient(transport=transport, base_url="http://localhost")


def test_a_large_body_is_refused_before_it_is_sent(server):
    with begin(server, MAX_REQUEST_BYTES + 1) as request:
        assert request.getresponse().status == 413


def test_a_large_body_of_unstated_length_is_refused(server):
    chunks = (b" " * 2**20 for _ in range(MAX_REQUEST_BYTES // 2**20 + 1))
    assert server.client.post("/predict", content=chunks).status_code == 413


def test_endless_headers_end_the_connection(server):
    with pytest.raises(httpx.TransportError):
        server.client.get("/health", headers={"X-Padding": "a" * 2**22})


@pytest.mark.parametrize("body", [b"[" * 2**20, b'{"sex":' * 2**20], ids=["lists", "objects"])
def test_deep_nesting_is_refused(server, body):
    assert server.client.post("/predict", content=body).json()["detail"][0]["type"] == "too_deep"


@pytest.mark.parametrize(("path", "most"), [("/predict", 100_000), ("/explain", 100)])
def test_too_many_records_are_refused(server, path, most):
    reply = server.client.post(path, json=[{}] * (most + 1))
    assert (reply.status_code, f"at most {most:,}" in reply.text) == (422, True)


def test_stalled_uploads_leave_room_for_others(server, record):
    with ExitStack() as requests:
        for _ in range(MAX_REQUESTS_AT_ONCE):
            requests.enter_context(begin(server, 100_000))
        for body in (record, [record] * 100):
            assert server.client.post("/predict", json=body).status_code == 200


def until(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def status(site, monkeypatch):
    """Posts to a server that admits four requests of a kind."""
    monkeypatch.setattr("hornbeam.serve.intake.MAX_REQUESTS_AT_ONCE", 4)
    with httpx.Client(base_url=site.url, timeout=30, trust_env=False) as client:
        yield lambda path, body: client.post(path, json=body).status_code


def sent(site, path, body, length=None):
    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=30)
    connection.request("POST", path, body, {"Content-Length": length or len(body)})
    return closing(connection)


def test_large_uploads_have_their_own_limit_until_their_clients_leave(site, status, masses):
    site.serve(masses)
    record, too_large = dict.fromkeys(masses.schema.names), [" " * 300_000]
    with ExitStack() as requests:
        for _ in range(4):
            requests.enter_context(sent(site, "/predict", b" " * 300_000, 10**6))
        others = [("/predict", record), ("/predict", [record] * 100), ("/explain", record)]
        assert [status(*request) for request in others] == [200] * 3
        assert status("/predict", too_large) == 503
    until(lambda: status("/predict", too_large) == 422)


def test_work_is_dropped_when_its_client_leaves(site, status, masses, monkeypatch):
    begun, release, record = [], threading.Event(), dict.fromkeys(masses.schema.names)

    def held(self, body):
        begun.append(body)
        assert release.wait(20)
        return body

    monkeypatch.setattr(ModelService, "explain", held)
    site.serve(masses)
    with ExitStack() as requests:
        for _ in range(4):
            requests.enter_context(sent(site, "/explain", b"left"))
        until(lambda: len(begun) == 2)
        assert status("/predict", record) == status("/predict", [record] * 100) == 200
        assert status("/explain", record) == 503
    assert status("/predict", record) == 200  # by now the server has seen them leave
    with sent(site, "/explain", b"stayed") as patient:
        assert status("/predict", record) == 200
        release.set()
        assert patient.getresponse().read() == b"stayed"
    assert begun == [b"left", b"left", b"stayed"]


def test_a_stalled_body_is_given_up(penguins, monkeypatch):
    monkeypatch.setattr("hornbeam.serve.intake.MAX_REQUEST_SECONDS", 0.01)

    async def stalled():
        yield b"["
        await asyncio.Event().wait()

    reply = asyncio.run(in_process(penguins).post("/predict", content=stalled()))
    assert reply.status_code == 408


def test_large_batches_block_no_other_request(penguins, record, monkeypatch):
    started, release, predict = threading.Event(), threading.Event(), ModelService.predict

    def held_if_large(self, body):
        if len(body) > 500_000:
            started.set()
            assert release.wait(20)
        return predict(self, body)

    monkeypatch.setattr(ModelService, "predict", held_if_large)

    async def converse(client):
        large = [asyncio.create_task(client.post("/predict", json=[record] * 5000)) for _ in "abc"]
        await asyncio.to_thread(started.wait, 20)
        others = [("/predict", record), ("/predict", [record] * 100), ("/explain", record)]
        replies = [await client.post(path, json=body) for path, body in others]
        release.set()
        return [reply.status_code for reply in (*replies, *await asyncio.gather(*large))]

    assert asyncio.run(converse(in_process(penguins))) == [200] * 6


def test_sigterm_lets_a_request_finish(serving, penguins, record):
    body = json.dumps([record] * 1000).encode()
    with serving(penguins) as server, begin(server, len(body)) as request:
        server.process.send_signal(signal.SIGTERM)
        with pytest.raises(httpx.TransportError):
            for _ in range(200):
                server.client.get("/health")
                time.sleep(0.05)
        request.send(body)
        assert len(json.load(request.getresponse())) == 1000
        assert server.process.wait(30) == 0


def test_a_port_in_use_is_a_clear_error(server, capsys):
    model, port = server.process.args[4], server.url.rpartition(":")[2]
    assert run(["serve", str(model), "--port", port]) == 1
    assert "already in use" in capsys.readouterr().err
