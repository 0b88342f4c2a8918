"""The parts of the page that show how near a predicted number comes."""

import numpy as np

from hornbeam.core.bands import quantile_bands
from hornbeam.core.wording import counted, number_text
from hornbeam.evaluation.metrics import mae
from hornbeam.evaluation.results import Answers, NumberScores
from hornbeam.render.report.blocks import (
    Bar,
    Bars,
    Block,
    Line,
    Lines,
    Section,
    Table,
    axis_of_bulk,
)
from hornbeam.render.report.phrases import name, score_text
from hornbeam.render.style import ACCENT, GREY

_MOST_POINTS = 600


def error_section(
    scores: NumberScores,
    intro: str,
    train_rmse: float | None = None,
    answers: Answers | None = None,
) -> Section:
    rows = [
        ["Mean error (MAE)", number_text(scores.mae), number_text(scores.mean_mae)],
        ["RMSE (large errors count more)", number_text(scores.rmse), number_text(scores.mean_rmse)],
        ["R² (1 is perfect)", score_text("r2", scores.r2), "0"],
    ]
    if train_rmse is not None:
        rows.append(["RMSE on rows it learned from (flattering)", number_text(train_rmse), ""])
    table = Table(
        name="scores", title="Scores", header=["", "This model", "Guessing"], rows=rows, wide=True
    )
    charts = [] if answers is None else [_against_actual(answers), _by_band(answers)]
    return Section("How near it comes", intro, [*charts, table])


def _against_actual(answers: Answers) -> Block:
    shown = answers.take(np.random.default_rng(0).permutation(len(answers.labels))[:_MOST_POINTS])
    both, target = np.r_[shown.labels, shown.predicted], name(answers.target.name)
    x, y = (axis_of_bulk(f"{side} {target}", both) for side in ("Predicted", "Actual"))
    note = "Each dot is a held-out row."
    note += f" A sample of {_MOST_POINTS} is shown." * (len(answers.labels) > _MOST_POINTS)
    predicted, actual = np.clip([shown.predicted, shown.labels], x.low, x.high)
    if beyond := np.count_nonzero((predicted != shown.predicted) | (actual != shown.labels)):
        note += f" Beyond the axes, and drawn at their edge: {counted(int(beyond), 'row')}."
    return Lines(
        name="predicted_against_actual",
        title="Predicted against actual",
        note=note,
        lines=[
            Line("", predicted.tolist(), actual.tolist(), ACCENT, dots=True, joined=False),
            Line("Exactly right", [x.low, x.high], [x.low, x.high], GREY, dashed=True),
        ],
        x=x,
        y=y,
    )


def _by_band(answers: Answers) -> Block:
    (codes, ends), bars = quantile_bands(answers.predicted), []
    for code, band in enumerate(ends):
        label = " to ".join(dict.fromkeys(number_text(end, 3) for end in band))
        if np.isfinite(error := mae(answers.take(codes == code))):
            bars.append(Bar(label, error, number_text(error, 3)))
    note = "The mean error, by the size of the prediction."
    return Bars(name="errors", title="Where the errors are large", note=note, bars=bars)
