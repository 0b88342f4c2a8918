"""Each export's real engine, as a function from a model and a frame to labels and probabilities."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import polars as pl
import psycopg
import pytest

from tests.requirements import unavailable

SQL_TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Int64: "BIGINT",
    pl.String: "TEXT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}
ASK_PYTHON = """
import json, runpy, sys
module, records = runpy.run_path(sys.argv[1]), json.load(sys.stdin)
shares = module["predict_proba"](records) if module["MODEL"].classes else []
json.dump([module["predict"](records), shares], sys.stdout)
"""


@pytest.fixture(scope="session")
def postgresql():
    """A server of our own, on a socket in a private folder."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([*map(str, debian), *os.get_exec_path()]))
    if initdb is None:
        unavailable("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--no-sync", "-A", "trust", "-U", "test", "-E", "UTF8", "--locale", "C")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c jit=off"
        call("pg_ctl", "start", "-l", "log", "-o", options)
        try:
            yield {"host": folder, "user": "test", "dbname": "postgres"}
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["onnx", "python", "sqlite", "duckdb", "postgresql"])
def engine(request, tmp_path):
    name = request.param
    server = request.getfixturevalue(name) if name == "postgresql" else None

    def answer(model, frame):
        if name in ("onnx", "python"):
            model.export(tmp_path / "exported", name)
            return (ask_onnx if name == "onnx" else ask_python)(tmp_path / "exported", frame)
        model.export(tmp_path / "model.sql", table='the "rows"', keep=["row no."])
        return ask_sql(name, server, (tmp_path / "model.sql").read_bytes().decode(), frame)

    answer.name = name
    return answer


def ask_onnx(path, frame):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    feed = {}
    for wanted in session.get_inputs():
        column = frame[wanted.name]
        if wanted.type == "tensor(string)":
            column = column.cast(pl.String).fill_null("")
        else:
            column = column.dt.epoch("ms") / 1000 if column.dtype.is_temporal() else column
            column = column.cast(pl.Float64)
        feed[wanted.name] = column.to_numpy()
    labels, *probabilities = session.run(None, feed)
    return labels.tolist(), probabilities[0] if probabilities else []


def ask_python(path, frame):
    """With -S, nothing but the standard library can be imported."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", ASK_PYTHON, path],
        input=json.dumps(frame.to_dicts(), default=str),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def ask_sql(name, server, query, frame):
    frame = frame.with_columns(pl.int_range(pl.len()).alias("row no."))
    columns = [
        '"{}" {}'.format(column.replace('"', '""'), SQL_TYPES[kind.base_type()])
        for column, kind in frame.schema.items()
    ]
    rows = frame.rows()
    if name == "sqlite":
        connection = sqlite3.connect(":memory:")
        rows = [[str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows]
    else:
        connection = psycopg.connect(**server) if server else duckdb.connect()
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute(f'CREATE TEMPORARY TABLE "the ""rows""" ({", ".join(columns)})')
        if name == "duckdb":
            cursor.register("given", frame.to_arrow())
            cursor.execute('INSERT INTO "the ""rows""" SELECT * FROM given')
        else:
            marks = ", ".join(["%s" if server else "?"] * frame.width)
            cursor.executemany(f'INSERT INTO "the ""rows""" VALUES ({marks})', rows)
        answers = sorted(cursor.execute(query).fetchall())
    return [row[1] for row in answers], np.array([row[2:] for row in answers], float)
