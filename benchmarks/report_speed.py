"""What the report adds to training: its sweep, and writing the page."""

import tempfile
from pathlib import Path

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race


def run(options):
    print_header("table", "model", "training s", "with the report s", "added / training")
    for name in _tables.chosen(options, ["telco_churn", "flights_late"]):
        for model in ("auto", "tree", "forest"):
            seconds = _race(*_tables.raw(name), model, options.repeats)
            alone, reported = seconds.values()
            print_row(name, model, alone, reported, (reported - alone) / alone)


def _race(table, target, model, repeats):
    def train(sweep=False):
        return hb.train_and_score(table, target, model=model, sweep=sweep)

    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        contenders = {"alone": train, "reported": lambda: hb.write_report(train(sweep=True), page)}
        return race(contenders, repeats)[0]
