import pytest

import hornbeam as hb
from hornbeam.cli.app import run
from hornbeam.serve.access import Access

# These are only ever judged as text. Nothing binds to them or sends to them.
OTHER_ADDRESSES = ["0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.example", "127.0.0.1.example"]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_loopback_needs_no_key(host):
    assert Access().check_address(host) is None


@pytest.mark.parametrize("host", OTHER_ADDRESSES)
def test_any_other_address_needs_a_key_or_the_waiver(host):
    with pytest.raises(hb.InputError, match="needs an API key"):
        Access().check_address(host)
    Access("secret").check_address(host)
    Access(waived=True).check_address(host)


def test_the_command_refuses_before_it_listens(penguins, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HORNBEAM_API_KEY", "")
    monkeypatch.setattr("hornbeam.serve.process.listen", lambda *_: pytest.fail("it listened"))
    penguins.save(tmp_path / "model.hb")
    assert run(["serve", str(tmp_path / "model.hb"), "--host", "0.0.0.0"]) == 1
    assert "--no-api-key" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("key", "waived"), [("", False), ("a b", False), ("鍵", False), ("a", True)]
)
def test_unusable_keys_are_refused(key, waived):
    with pytest.raises(hb.InputError, match="API key"):
        Access(key, waived)


def test_a_key_guards_all_that_tells_of_the_model(serving, penguins, record):
    routes = ["POST /predict", "POST /explain", "GET /model", "GET /openapi.json", "GET /form"]
    with serving(penguins, HORNBEAM_API_KEY="secret") as server:
        for headers, status in [
            ({}, 401),
            ({"X-API-Key": "secre"}, 401),
            ({"Authorization": "Basic secret"}, 401),
            ({"X-API-Key": "secret", "Host": "models.example"}, 200),
            ({"Authorization": "Bearer secret"}, 200),
        ]:
            for route in routes:
                reply = server.client.request(*route.split(), json=record, headers=headers)
                assert reply.status_code == status
        assert server.client.post("/form", json={}).status_code == 401
        assert server.client.get("/health").json() == {"status": "ok"}
        assert "species" not in server.client.get("/").text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("localhost:1", 200),
        ("[::1]", 200),
        ("[::1]:1", 200),
        ("a.example", 403),
    ],
)
def test_without_a_key_it_answers_only_as_localhost(server, host, status):
    assert server.client.get("/model", headers={"Host": host}).status_code == status
