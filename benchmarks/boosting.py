"""Fitting the same boosted trees and predicting a batch, beside every peer, on 1 thread and on all.

Each has a rate of 0.1, an L2 penalty of 1, its own default bins, and at least 20 rows in a leaf
where it has that setting. LightGBM and XGBoost grow 31 leaves, as does Hornbeam. oneDAL and YDF
grow five levels, so Hornbeam does that too. A test loss follows each time, in brackets.
"""

from itertools import product

from benchmarks import _boosters, _chart, _tables
from benchmarks._boosters import BY_DEPTH, BY_LEAVES, LEAST_LOSS, plain_models
from benchmarks._forests import THREADS, US, mark, print_means
from benchmarks._timing import print_header, print_row, race


def run(options):
    tasks = {"classes": _tables.names(options, 1000), "numbers": _tables.number_names(options)}
    counts = [options.threads] if options.threads else sorted({1, THREADS})
    for (task, names), threads in product(tasks.items(), counts):
        print(f"\nOn {threads} of the threads: seconds to fit, and milliseconds to predict.\n")
        print_header("Table", "Rounds", "Fit", "Predict")
        leads = {}
        for name in names:
            for title, lead in measure(name, threads, options.repeats).items():
                leads.setdefault(title, {})[name] = lead
        print_means(leads)
        if leads:  # the run on all threads comes last, and stays
            _chart.LEADS[f"Boosting fit, {task}"] = leads["Fit lead"]
            _chart.LEADS[f"Boosting prediction, {task}"] = leads["Predict lead"]


def measure(name, threads, repeats):
    split, is_numbers = _tables.numeric(name), _tables.is_numbers(name)
    rounds = _boosters.round_count(split, is_numbers)
    models = plain_models(split, rounds, threads, is_numbers)
    models["YDF"].fit()  # it is far slower to fit, and is here for its predictions
    fit, _ = race({peer: model.fit for peer, model in models.items() if peer != "YDF"}, repeats)
    predict, answers = race({peer: model.predict for peer, model in models.items()}, 3 * repeats)
    losses = {peer: _boosters.loss_of(own, split, is_numbers) for peer, own in answers.items()}
    print_row(
        mark(name),
        rounds,
        ", ".join(f"{peer} {seconds:.3g} ({losses[peer]:.4g})" for peer, seconds in fit.items()),
        ", ".join(f"{peer} {1e3 * seconds:.3g}" for peer, seconds in predict.items()),
    )
    (deep, *level_peers), leafy_peers = BY_DEPTH, BY_LEAVES[1:]
    return {
        "Fit lead": min(fit[peer] for peer in leafy_peers) / fit[US],
        "Fit over oneDAL": fit["oneDAL"] / fit[deep],
        "Predict lead": min(
            *(predict[peer] / predict[US] for peer in leafy_peers),
            *(predict[peer] / predict[deep] for peer in level_peers),
        ),
    } | {
        f"{peer}'s loss over ours": max(losses[peer], LEAST_LOSS) / max(losses[US], LEAST_LOSS)
        for peer in leafy_peers
    }
