import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

import hornbeam as hb


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_a_long_training_leaves_the_old_model(stop, status, penguins_csv, tmp_path):
    random, table, model = np.random.default_rng(0), tmp_path / "noise.parquet", tmp_path / "old.hb"
    noise = pl.DataFrame(random.normal(size=(100_000, 10)))
    noise.with_columns(label=random.integers(2, size=noise.height)).write_parquet(table)
    hb.train(penguins_csv, target="species", model="forest").save(model)
    old = model.read_bytes()

    # Left alone, this would take many minutes.
    command = [sys.executable, "-m", "hornbeam", "train", table, "--target", "label", "-o", model]
    command += ["--model", "forest", "--n-estimators", "100000", "--max-depth", "10"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("%" in line for line in process.stderr), "it showed no progress"
            process.send_signal(stop)
            assert process.wait(20) == status
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert model.read_bytes() == old
    assert set(tmp_path.iterdir()) == {table, model}


def test_ctrl_c_ends_a_wait_for_a_pipe():
    command = [sys.executable, "-m", "hornbeam", "train", "-", "--target", "y"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        try:
            # More than a pipe holds, so the write ends only once the command is reading.
            process.stdin.write(b"x,y\n" + b"1,2\n" * 100_000)
            process.stdin.flush()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
        finally:
            process.kill()


INTERRUPTED_COMPILE = """
import os, signal, threading
import numpy as np
from hornbeam.core.threads import in_threads
from hornbeam.kernels.growing.prune import weakest_links
from hornbeam.kernels.runtime.cache import before_compiling

caught, compilers = threading.Event(), []

def interrupt_once():
    compilers.append(threading.current_thread())
    if not caught.is_set():
        os.kill(os.getpid(), signal.SIGINT)
        caught.wait()

def work(_):
    return weakest_links(np.array([2, -1, -1]), np.array([0.5, 0, 0]))[0]

before_compiling.append(interrupt_once)
try:
    list(in_threads(work, range(2), 2))
except KeyboardInterrupt:
    caught.set()
assert work(0) == 0.5
assert len(compilers) > 1, "the first compile was not given up"
assert threading.main_thread() not in compilers
"""


def test_ctrl_c_gives_up_a_compile_which_can_then_be_repeated(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", INTERRUPTED_COMPILE]
    subprocess.run(command, env=environment, check=True, timeout=120)
