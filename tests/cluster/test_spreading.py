import os
import signal
import socket

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.cli.app import run
from hornbeam.cluster import DaskExecutor


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_estimators": 1},
        {"n_estimators": 7, "class_weight": "balanced", "feature_sampling": "tree", "seed": 3},
        {"ccp_alpha": 0.01, "voting": "hard", "steps": [hb.DummyEncoder(["island"])]},
    ],
)
def test_the_forest_is_the_local_one_bit_for_bit(settings, client, penguins_csv, saved):
    local = hb.train(penguins_csv, target="species", model="forest", **settings)
    before = len(client.get_task_stream())
    spread = hb.train(penguins_csv, target="species", model="forest", client=client, **settings)
    assert saved(spread) == saved(local)
    assert (len(client.get_task_stream()) > before) == (len(local.predictor) > 1)


def test_compare_gives_the_local_scores(client, penguins_csv):
    local = hb.compare(penguins_csv, target="species")
    assert hb.compare(penguins_csv, target="species", client=client) == local


def test_the_command_line_takes_a_scheduler(client, penguins_csv, tmp_path, saved):
    command = ["train", str(penguins_csv), "--target", "species", "-o", str(tmp_path / "cli.hb")]
    assert run([*command, "--scheduler", client.scheduler.address]) == 0
    assert (tmp_path / "cli.hb").read_bytes() == saved(hb.train(penguins_csv, target="species"))


def test_each_worker_gets_the_data_once(client):
    def where(shared, job):
        shared.append(job)
        return os.getpid(), shared.index(job)

    outcomes = list(DaskExecutor(client).map(where, [], range(30)))
    # A second copy would start its count again.
    assert len(set(outcomes)) == 30
    assert os.getpid() not in dict(outcomes)


@pytest.mark.parametrize("victims", [1, 2])
def test_workers_killed_midway_change_nothing(victims, client, saved):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(3000, 6))).with_columns(
        y=random.integers(3, size=3000)
    )
    options = {"target": "y", "model": "forest", "n_estimators": 240, "max_depth": 6}
    client.wait_for_workers(2)
    doomed = list(client.run(os.getpid).values())[:victims]

    def kill_at_the_first_trees(share):
        while doomed:
            os.kill(doomed.pop(), signal.SIGKILL)

    survivor = hb.train(table, client=client, progress=kill_at_the_first_trees, **options)
    assert not doomed
    assert saved(survivor) == saved(hb.train(table, **options))
    client.wait_for_workers(2)


def test_a_mistake_found_on_a_worker_stays_a_clear_error(client, penguins_csv):
    with pytest.raises(hb.InputError, match="class_weight names 'Emperor'"):
        hb.train(
            penguins_csv, "species", model="forest", class_weight={"Emperor": 2}, client=client
        )


def test_another_version_on_a_worker_is_refused(client, monkeypatch):
    monkeypatch.setattr("hornbeam.cluster.executor.VERSION", "99")
    with pytest.raises(hb.HornbeamError, match="Install version 99 on every worker"):
        DaskExecutor(client)


def test_an_absent_scheduler_is_a_clear_error(penguins_csv, monkeypatch, capsys):
    monkeypatch.setattr("hornbeam.cluster.executor._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            run(["compare", str(penguins_csv), "--target", "species", "--scheduler", address]) == 1
        )
    assert "Cannot reach a Dask scheduler" in capsys.readouterr().err
