import logging

import pytest
from distributed import Client, LocalCluster

import hornbeam as hb

WORKER_MEMORY = 600 * 2**20


@pytest.fixture(scope="package")
def client(penguins_csv):
    """Two one-thread worker processes on loopback. One that dies is started again."""
    # Compile here, so that the workers only load the kernels.
    hb.train(penguins_csv, target="species", model="forest").predict(penguins_csv)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=WORKER_MEMORY,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        # Dask drops spare copies of data every few seconds, which would upset counts of copies.
        client.amm.stop()
        yield client


@pytest.fixture
def saved(tmp_path):
    def bytes_of(model):
        model.save(tmp_path / "model.hb")
        return (tmp_path / "model.hb").read_bytes()

    return bytes_of
