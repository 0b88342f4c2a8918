import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from typing import NamedTuple

import httpx
import pytest
import uvicorn

import hornbeam as hb
from hornbeam.serve import create_app
from hornbeam.serve.process import listen


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    client: httpx.Client


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Runs `hornbeam serve` on a free loopback port for the length of a `with` block."""

    @contextmanager
    def serve(model, *flags, **variables):
        path = tmp_path_factory.mktemp("served") / "model.hb"
        model.save(path)
        command = [sys.executable, "-m", "hornbeam", "serve", path, "--port", "0", *flags]
        environment = os.environ | {"HORNBEAM_API_KEY": ""} | variables
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=environment
        ) as process:
            try:
                line = next(line for line in process.stderr if line.startswith("Serving"))
                url = re.search(r"http://127\.0\.0\.1:\d+", line)[0]
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    yield Server(process, url, client)
            finally:
                process.terminate()
            assert "Traceback" not in process.stderr.read()

    return serve


@pytest.fixture(scope="session")
def penguins(penguins_csv):
    return hb.train(penguins_csv, target="species", model="forest")


@pytest.fixture(scope="session")
def server(serving, penguins):
    with serving(penguins) as server:
        yield server


@pytest.fixture
def record(penguins, penguins_csv):
    return hb.read_table(penguins_csv).select(penguins.schema.names).row(0, named=True)


@pytest.fixture(scope="session")
def masses(penguins_csv):
    return hb.train(
        hb.read_table(penguins_csv).drop_nulls("body_mass_g"), "body_mass_g", model="linear"
    )


class Site:
    """One address whose application can be changed, as a restart changes it."""

    def serve(self, model, **access):
        self.app = create_app(model, **access)

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


@pytest.fixture(scope="module")
def site():
    site = Site()
    server = uvicorn.Server(uvicorn.Config(site, lifespan="off", log_config=None, ws="none"))
    with listen("127.0.0.1", 0) as listener:
        site.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield site
        server.should_exit = True
        thread.join()
