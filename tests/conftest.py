import os
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hornbeam.core.threads import in_threads
from tests.requirements import unavailable

pytest_plugins = ["tests.browser"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("HORNBEAM_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        unavailable(f"no public data at {folder}; set HORNBEAM_DATA")
    return folder


@pytest.fixture(scope="session")
def penguins_csv():
    return ROOT / "examples" / "penguins.csv"


@pytest.fixture
def threaded(monkeypatch):
    """`threaded(module)` gives a list that gains an entry whenever that module's jobs are shared.

    The first job waits until another thread has taken one, so a short run cannot slip by on one.
    """

    def watch(module):
        shared = []

        def in_several_threads(work, jobs, threads):
            if threads == 1 or len(jobs) < 2:
                return in_threads(work, jobs, threads)
            seen, met = set(), threading.Event()

            def meet_and_work(job):
                seen.add(threading.get_ident())
                if len(seen) > 1 and not met.is_set():
                    met.set()
                    shared.append(threads)
                assert met.wait(60)
                return work(job)

            return in_threads(meet_and_work, jobs, threads)

        monkeypatch.setattr(f"{module}.in_threads", in_several_threads)
        return shared

    return watch
