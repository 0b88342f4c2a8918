"""The server's answers for numbers, boosted trees and thresholds."""

from dataclasses import replace

import httpx
import pytest

import hornbeam as hb
from hornbeam.explain import shapley

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")


@pytest.fixture
def client_of(site):
    with httpx.Client(base_url=site.url, trust_env=False) as client:

        def serve(model):
            site.serve(model)
            return client

        yield serve


def records_of(model, penguins_csv):
    return hb.read_table(penguins_csv).select(model.schema.names).to_dicts()


def test_a_number_and_its_interval(client_of, masses, penguins_csv):
    client, records = client_of(masses), records_of(masses, penguins_csv)
    expected = masses.predict_one(records[0]).value
    assert client.post("/predict", json=records[0]).json() == {"value": expected}
    answers = client.post("/predict?interval=0.8", json=records).json()
    assert [a["value"] for a in answers] == pytest.approx(masses.predict(records))
    ranges = [[a["lower"], a["upper"]] for a in answers]
    assert ranges == pytest.approx(masses.predict_interval(records, 0.8))
    about = client.get("/model").json()
    assert (about["task"], about["classes"], about["positive"]) == ("regression", [], None)


@pytest.mark.parametrize("text", ["90", "0", "nan", "wide", "", "0.99999999"])
def test_an_interval_that_cannot_be_given_is_refused(client_of, masses, text):
    reply = client_of(masses).post("/predict", params={"interval": text}, json=[])
    assert reply.status_code == 422
    assert reply.json()["detail"][0]["loc"] == ["query", "interval"]


def test_an_interval_needs_a_model_that_has_them(client_of, masses, penguins):
    bare = replace(masses, output=replace(masses.output, intervals=None))
    for model, cause in [(penguins, "has classes"), (bare, "has no intervals")]:
        assert cause in client_of(model).post("/predict?interval=0.9", json=[]).text


@pytest.mark.parametrize("kind", ["linear", "forest", "boosting"])
def test_an_explained_number_adds_up_and_is_as_documented(client_of, penguins_csv, kind):
    settings = {} if kind == "linear" else {"n_estimators": 10}
    model = hb.train(penguins_csv, "body_mass_g", model=kind, **settings)
    client = client_of(model)
    record = records_of(model, penguins_csv)[0] | {"island": "Atlantis"}
    answer = client.post("/explain?interval=0.9", json=record).json()
    total = answer["baseline"] + sum(part["contribution"] for part in answer["contributions"])
    assert total == pytest.approx(answer["value"])
    assert answer["lower"] < answer["value"] < answer["upper"]
    assert answer["unseen"] == {"island": "Atlantis"}
    schema = client.get("/openapi.json").json()["components"]["schemas"]["Explanation"]
    assert set(answer) == set(schema["properties"])


def test_a_boosted_model_is_warm_and_follows_its_threshold(client_of, penguins_csv):
    usual = hb.train(penguins_csv, "sex", model="boosting", n_estimators=10, positive="female")
    model, records = usual.with_threshold(0.4), records_of(usual, penguins_csv)[:100]
    client = client_of(model)
    assert model in shapley._EXPLAINERS
    about = client.get("/model").json()
    assert (about["positive"], about["threshold"]) == ("female", 0.4)
    for path in ("/predict", "/explain"):
        answers = client.post(path, json=records).json()
        is_female = [answer["label"] == "female" for answer in answers]
        assert is_female == [answer["probabilities"]["female"] >= 0.4 for answer in answers]
        assert sum(is_female) > sum(usual.predict(records) == "female")
