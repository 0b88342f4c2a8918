"""The memory that a boosted fit adds at its peak, each in a fresh process. It needs Linux."""

from benchmarks import memory


def run(options):
    settings = "n_estimators=20, n_jobs=-1"
    memory.compare(
        options.tables or memory.LARGE,
        {
            "Hornbeam": ("hornbeam", f"GradientBoostingClassifier({settings})"),
            "LightGBM": ("lightgbm", f"LGBMClassifier({settings}, verbose=-1)"),
        },
    )
