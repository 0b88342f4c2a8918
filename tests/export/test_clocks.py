"""Every export reads time zones and times of day as the model does."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import polars as pl
import psycopg
import pytest

import hornbeam as hb

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

# Every half hour around a change of Berlin's clocks.
INSTANTS = [datetime(2024, 3, 30, 20, tzinfo=UTC) + timedelta(minutes=30 * n) for n in range(24)]


def by_hour(zone):
    local = [instant.astimezone(ZoneInfo(zone)) for instant in INSTANTS]
    hours = [moment.hour for moment in local]
    return hb.LogisticRegression().fit(pl.DataFrame({"at": local}), hours).model_


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/Berlin"])
def test_the_same_instants_in_other_zones(engine, zone):
    model, frame = by_hour(zone), pl.DataFrame({"at": [*INSTANTS, None]})
    expected = model.predict_proba(frame)
    if engine.name != "onnx":
        zones = [ZoneInfo("America/St_Johns"), ZoneInfo("Asia/Kolkata"), UTC]
        texts = [str(instant.astimezone(zones[n % 3])) for n, instant in enumerate(INSTANTS)]
        texts[0] = str(INSTANTS[0].astimezone(ZoneInfo(zone)).replace(tzinfo=None))
        texts[1] = f"{INSTANTS[1]:%Y-%m-%dT%H:%M:%SZ}"
        frame = pl.DataFrame({"at": [*texts, None]})
    np.testing.assert_allclose(engine(model, frame)[1], expected, atol=1e-9)


@pytest.mark.parametrize("session", ["UTC", "America/New_York", "Asia/Kolkata"])
@pytest.mark.parametrize("database", ["duckdb", "postgresql"])
def test_a_database_set_to_another_zone(request, tmp_path, database, session):
    model = by_hour("Europe/Berlin")
    model.export(path := tmp_path / "model.sql", keep=["n"])
    rows = ", ".join(f"({n}, '{instant}')" for n, instant in enumerate(INSTANTS))
    server = request.getfixturevalue(database) if database == "postgresql" else None
    with psycopg.connect(**server) if server else duckdb.connect() as connection:
        connection.execute(f"SET TimeZone = '{session}'")
        connection.execute('CREATE TEMPORARY TABLE data (n INTEGER, "at" TIMESTAMPTZ)')
        connection.execute(f"INSERT INTO data VALUES {rows}")
        answers = sorted(connection.execute(path.read_text()).fetchall())
    expected = model.predict_proba({"at": INSTANTS})
    np.testing.assert_allclose([row[2:] for row in answers], expected, atol=1e-9)


def test_times_of_day(engine):
    texts = ["9:30", "09:30:07", "23:59:59.5", "00:00", "12:00", None]
    table = {"at": texts * 3, "y": list("abcdad") * 3}
    model = hb.train(table, "y", model="tree", missing="00:00", max_depth=5)
    seconds = [34200, 34207, 86399.5, 0, 43200, None]
    frame = pl.DataFrame({"at": seconds if engine.name == "onnx" else texts}, strict=False)
    assert engine(model, frame)[0] == list("abcdad")
