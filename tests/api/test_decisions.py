import io
import json
import sys

import numpy as np
import polars as pl
import pytest
from sklearn import inspection, metrics

import hornbeam as hb
from hornbeam.cli.app import run
from hornbeam.core.target import ClassTarget
from hornbeam.evaluation.decisions import Rule, decision_of
from hornbeam.evaluation.results import Answers


def customers(rows, seed=0):
    random = np.random.default_rng(seed)
    tenure, plan = random.integers(0, 72, rows), random.choice(["basic", "plus", "gold"], rows)
    risk = 1 / (1 + np.exp(0.6 + tenure / 18 - 0.8 * (plan == "basic")))
    left = np.where(random.random(rows) < risk, "left", "stayed")
    return pl.DataFrame({"tenure": tenure, "plan": plan, "noise": random.random(rows), "y": left})


@pytest.fixture(scope="module")
def model():
    return hb.train(customers(3000), "y", model="logistic")


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"model": "auto"}])
def test_costs_come_near_the_best_cut_off_in_hindsight(options, tmp_path):
    options = {"model": "logistic", "costs": {"miss": 5, "false_alarm": 1}} | options
    found, new = hb.train_and_score(customers(3000), "y", **options), customers(20_000, 1)
    found.model.save(tmp_path / "m.hb")
    model, left = hb.load(tmp_path / "m.hb"), (new["y"] == "left").to_numpy()
    risk, flagged = model.predict_proba(new)[:, 0], model.predict(new) == "left"

    def cost(flags):
        return 5 * (left & ~flags).sum() + (flags & ~left).sum()

    assert (flagged == (risk >= model.output.threshold)).all()
    assert cost(flagged) < 1.05 * min(cost(risk >= cut) for cut in np.linspace(0, 1, 101))
    assert found.evaluation.decision.cost / 3000 == pytest.approx(cost(flagged) / 20_000, rel=0.12)
    assert hb.evaluate(new, model=model).decision.cost == cost(flagged)
    assert "in use" in str(found)
    assert "The cut-off" in found._repr_html_()


def test_a_share_of_rows_is_flagged():
    model = hb.train(customers(3000), "y", model="logistic", flag_share=0.1)
    assert (model.predict(customers(20_000, 1)) == "left").mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1"])
def test_a_metric_moves_the_cut_off_and_leaves_the_probabilities_true(metric, model):
    chosen, new = hb.train(customers(3000), "y", metric=metric), customers(20_000, 1)
    assert chosen.predict_proba(new)[:, 0].mean() == pytest.approx(
        (new["y"] == "left").mean(), abs=0.02
    )
    ours, plain = (getattr(hb.evaluate(new, model=m).test, metric) for m in (chosen, model))
    assert ours > plain + 0.05


def test_scores_speak_of_the_positive_class(model):
    new = customers(1000, 1)
    common = hb.train(customers(3000), "y", model="logistic", positive="stayed")
    for one, label in ((model, "left"), (common, "stayed")):
        found = hb.evaluate(new, model=one)
        scores = found.held_out[f"probability_{label}"]
        assert found.decision.positive == label
        expected = metrics.average_precision_score(new["y"] == label, scores)
        assert found.test.average_precision == pytest.approx(expected)
        for row in found.decision.cut_offs:
            assert row.recall == pytest.approx(
                metrics.recall_score(new["y"] == label, scores >= row.threshold)
            )
    assert "--costs" in str(hb.evaluate(new, model=model))


def test_with_threshold_gives_a_new_model(model):
    new = customers(500, 1)
    flagged = model.with_threshold(0.3).predict(new) == "left"
    assert (flagged == (model.predict_proba(new)[:, 0] >= 0.3)).all()
    assert model.output.threshold is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "gone"}, "must be 'left' or 'stayed'"),
        ({"costs": {"mis": 5}}, "miss and for false_alarm"),
        ({"flag_share": 10}, "between 0 and 1"),
        ({"flag_share": 0.1, "threshold": 0.2}, "not both"),
        ({"target": "plan", "threshold": 0.2}, "for two classes"),
    ],
)
def test_a_wrong_decision_is_refused(options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.train(customers(100), **{"target": "y", "model": "tree"} | options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 5, 40, 300, 30_000])
def test_a_fresh_sample_of_any_size_raises_no_alarm(model, rows):
    for seed in range(1, 2 + 3000 // (rows + 100)):
        new = customers(rows, seed)
        assert model.check(new).ok
        model.predict(new)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tenure": pl.col("tenure") * 30}, "median"),
        ({"tenure": pl.lit(None, pl.Int64)}, "100% missing"),
        ({"tenure": pl.lit(0)}, "median 0"),
        ({"plan": pl.col("plan").shift(400, fill_value="gold")}, "% are 'gold'"),
    ],
)
def test_a_gross_shift_is_named_by_check_and_by_predict(model, change, words):
    new = customers(500, 1).with_columns(**change)
    drift = model.check(new)
    assert not drift.ok
    assert [one.column for one in drift.columns if one.moved] == list(change)
    with pytest.warns(hb.HornbeamWarning, match=f"unlike the training rows.*{words}"):
        model.predict(new)


def test_a_shift_in_an_unused_column_is_no_alarm():
    stump = hb.train(customers(1000), "y", model="tree", max_depth=1)
    drift = stump.check(customers(500, 1).with_columns(noise=pl.col("noise") + 5))
    assert drift.ok
    assert max(one.shift for one in drift.columns) > 0.9


def test_a_summary_holds_no_value_of_a_single_row(model):
    edges = model.summaries[2].edges
    assert len(edges) == 19
    assert not {*edges, *model.summaries[2].outer_range} & set(customers(3000)["noise"])


def test_effects_are_the_mean_answers_with_a_column_replaced(model):
    new = customers(200, 1)
    for name, effect in model.effects(new).items():
        means = [
            model.output.linked(
                model.scores(model.encode(new.with_columns(pl.lit(value).alias(name))))
            )[:, 0].mean()
            for value in effect.values
        ]
        assert effect.answers == pytest.approx(means)
    assert list(model.effects(new)) == ["tenure", "plan", "noise"]


def test_the_commands_check_compare_and_score_subgroups(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("new.hb")
    hb.train(customers(3000), "y", model="logistic", features=["noise"]).save("old.hb")
    (new := customers(2000, 1)).write_csv("march.csv")
    new.drop("y").with_columns(pl.col("tenure") * 30).write_csv("days.csv")
    assert run(["check", "new.hb", "march.csv"]) == 0
    assert run(["check", "new.hb", "days.csv", "--json"]) == 3
    assert '"moved": true' in capsys.readouterr().out
    assert run(["compare", "march.csv", "--models", "old.hb,new.hb"]) == 0
    best, other = capsys.readouterr().out.splitlines()[3:5]
    assert (best.split()[0], other.split()[-1]) == ("new.hb", "worse")
    assert run(["evaluate", "new.hb", "march.csv", "--by", "plan"]) == 0
    assert "95% interval" in capsys.readouterr().out
    for group in hb.evaluate(new, model=model, by="plan").subgroups.groups:
        own = new.filter(plan=group.value)
        assert group.score == pytest.approx(
            (model.answer(model.encode(own))[0] == (own["y"] == "stayed").to_numpy()).mean()
        )
        assert group.low < group.score < group.high


@pytest.mark.filterwarnings("error::hornbeam.HornbeamWarning")
def test_a_model_works_in_scikit_learns_scorers_and_inspection_tools(model):
    new = customers(300, 1).cast({"tenure": float})
    rows, labels = new.drop("y").to_pandas(), new["y"].to_numpy()
    ours = hb.evaluate(new, model=model).test
    assert metrics.get_scorer("roc_auc")(model, rows, labels) == pytest.approx(ours.roc_auc)
    assert model.score(rows, labels) == pytest.approx(ours.accuracy)
    found = inspection.permutation_importance(
        model, rows, labels, scoring="neg_log_loss", random_state=0
    )
    assert found.importances_mean.argmax() == 0
    effect = model.effects(new)["tenure"]
    theirs = inspection.partial_dependence(
        model, rows, ["tenure"], custom_values={"tenure": effect.values}
    )
    assert 1 - theirs["average"][0] == pytest.approx(effect.answers)


@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
def test_subgroups_stay_with_their_rows_past_lines_without_values(model, tmp_path):
    lines = (new := customers(600, 1)).write_csv().splitlines()
    (tmp_path / "t.csv").write_text("\n".join([*lines[:5], ",,,", "", *lines[5:]]))
    for one in (model, "logistic"):
        clean, found = (
            hb.evaluate(table, "y", model=one, by="plan").subgroups
            for table in (new, tmp_path / "t.csv")
        )
        assert found == clean


@pytest.mark.parametrize("arguments", [["m.hb", "-"], ["-", "-t", "y", "--model", "logistic"]])
def test_subgroups_come_from_a_table_that_can_be_read_only_once(
    model, arguments, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    model.save("m.hb")
    new = customers(500, 1).with_columns(age=pl.int_range(500) % 50)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(new.write_csv().encode())))
    assert run(["evaluate", *arguments, "--by", "age", "--json"]) == 0
    groups = json.loads(capsys.readouterr().out)["subgroups"]["groups"]
    assert [(one["value"], one["rows"]) for one in groups] == [
        (f"{low} to {low + 9}", 100) for low in range(0, 50, 10)
    ]


def test_explain_states_the_cut_off_and_keeps_to_the_top_effects(
    model, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    model.with_threshold(0.2).save("m.hb")
    customers(50, 1).write_csv("new.csv")
    assert run(["explain", "m.hb", "new.csv"]) == 0
    assert "left if its probability is 20.0% or more" in capsys.readouterr().out
    assert run(["explain", "m.hb", "new.csv", "--effects", "--top", "1"]) == 0
    printed = capsys.readouterr().out
    assert ("tenure" in printed, "plan" in printed, "2 columns" in printed) == (True, False, True)


def test_no_cut_off_is_offered_that_flags_nobody():
    chances, labels = np.repeat([0.2, 0.937], 50), np.arange(100) // 50  # 0.937 rounds up
    target = ClassTarget("y", ("no", "yes"), positive=1)
    answers = Answers(target, labels, labels, np.c_[1 - chances, chances])
    lines = decision_of(answers, Rule(), None).cut_offs
    assert [line.flagged for line in lines] == [0.5]
