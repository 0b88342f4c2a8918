import json
from dataclasses import replace

import pytest

import hornbeam as hb
from hornbeam.core.schema import Column, Schema
from hornbeam.explain import shapley
from hornbeam.serve.answers import ModelService
from hornbeam.serve.refusals import Refusal
from tests.store.samples import RECORDS, linear_model


def fault(reply):
    assert reply.status_code == 422
    (only,) = reply.json()["detail"]
    return only["loc"][1:], only["msg"]


def test_one_record_gets_the_models_own_answer(server, penguins, record):
    expected = penguins.predict_one(record)
    reply = server.client.post("/predict", json=record)
    assert reply.json() == {"label": "Adelie", "probabilities": expected.probabilities}


def test_a_list_gets_a_list_and_null_is_missing(server, penguins, penguins_csv):
    records = hb.read_table(penguins_csv).select(penguins.schema.names).to_dicts()
    assert records[3]["body_mass_g"] is None
    answers = server.client.post("/predict", json=records).json()
    assert [a["label"] for a in answers] == penguins.predict(penguins_csv).tolist()
    shares = [list(a["probabilities"].values()) for a in answers]
    assert shares == penguins.predict_proba(penguins_csv).tolist()
    assert server.client.post("/predict", json=records[:1]).json() == answers[:1]
    assert server.client.post("/predict", json=[]).json() == []


@pytest.mark.parametrize("path", ["/predict", "/explain"])
def test_an_unseen_category_is_answered_as_missing_and_flagged(server, record, path):
    records = [record | {"island": island} for island in (None, "Atlantis", " dream")]
    missing, unseen, known = server.client.post(path, json=records).json()
    assert unseen.pop("unseen") == {"island": "Atlantis"}
    assert unseen == missing
    assert "unseen" not in known


def test_contributions_add_up_to_the_prediction(server, record):
    answer = server.client.post("/explain", json=record).json()
    total = answer["baseline"] + sum(part["contribution"] for part in answer["contributions"])
    assert total == pytest.approx(answer["probabilities"][answer["label"]])


def test_a_misspelt_field_is_named_with_the_nearest_one(server, record):
    record["iland"] = record.pop("island")
    place, message = fault(server.client.post("/predict", json=record))
    assert place == ["iland"]
    assert "Did you mean 'island'" in message


def test_an_absent_field_is_named(server, record):
    del record["sex"]
    assert fault(server.client.post("/predict", json=record))[0] == ["sex"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("body_mass_g", text) for text in ('"heavy"', '"12"', "true", "[1]", "{}", "1e999")],
        *[("island", text) for text in ("1", "false", '["Dream"]')],
    ],
)
def test_a_wrong_type_is_named_with_its_record(server, record, name, text):
    wrong = json.dumps(record | {name: "?"}).replace('"?"', text)
    assert fault(server.client.post("/predict", content=wrong))[0] == [name]
    batch = f"[{json.dumps(record)}, {wrong}]"
    assert fault(server.client.post("/predict", content=batch))[0] == [1, name]


@pytest.mark.parametrize(
    "body", [b"", b"{", b"3", b"[3]", b"[[]]", b'{"\xff": 1}', b'{"sex": "\\ud800"}', b'{"a": NaN}']
)
def test_what_is_not_records_is_refused(server, body):
    assert "JSON" in (message := fault(server.client.post("/predict", content=body))[1]) or (
        "Send a record" in message
    )


def test_the_model_describes_itself(server, penguins):
    about = server.client.get("/model").json()
    assert about["classes"] == ["Adelie", "Chinstrap", "Gentoo"]
    assert about["schema"][0]["categories"] == ["Biscoe", "Dream", "Torgersen"]
    assert about["provenance"]["data_hash"] == penguins.provenance.data_hash
    record = server.client.get("/openapi.json").json()["components"]["schemas"]["Record"]
    assert tuple(record["properties"]) == penguins.schema.names


def test_boolean_labels_keep_their_type():
    answer = json.loads(ModelService(linear_model()).predict(json.dumps(RECORDS[0]).encode()))
    assert isinstance(answer["label"], bool)
    assert list(answer["probabilities"]) == ["false", "true"]


def test_categories_may_be_sent_as_the_numbers_or_booleans_they_spell():
    age, _, _, sailed = linear_model().schema.columns
    coded = Column("港", "category", ("1", "2", "3"))
    flag = Column("cabin", "category", ("false", "maybe", "no", "often", "true"))
    service = ModelService(replace(linear_model(), schema=Schema((age, coded, flag, sailed))))
    typed, spelt = (
        service.predict(json.dumps(RECORDS[0] | {"港": port, "cabin": cabin}).encode())
        for port, cabin in [(2, True), ("2", "true")]
    )
    assert typed == spelt
    assert b"unseen" not in typed


def test_a_value_that_the_model_cannot_read_is_named():
    with pytest.raises(Refusal) as refusal:
        ModelService(linear_model()).predict(json.dumps(RECORDS[0] | {"sailed": "soon"}).encode())
    assert refusal.value.reply.status_code == 422
    assert b"'sailed'" in refusal.value.reply.body


def test_a_bad_date_in_a_list_is_located():
    model = hb.train({"day": ["2024-01-01", "2024-06-01"] * 5, "y": [0, 1] * 5}, "y", model="tree")
    with pytest.raises(Refusal) as refused:
        ModelService(model).predict(b'[{"day": null}, {"day": "soon"}, {"day": null}]')
    assert json.loads(refused.value.reply.body)["detail"][0]["loc"] == ["body", 1]


def test_warming_up_does_not_prepare_a_whole_forest_for_explaining(penguins_csv):
    model = hb.train(penguins_csv, target="species", model="forest", n_estimators=3)
    service = ModelService(model)
    service.warm_up()
    assert model not in shapley._EXPLAINERS
    service.explain(json.dumps(service.example).encode())
    assert model in shapley._EXPLAINERS
