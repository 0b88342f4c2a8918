"""A picture of the leads, with a dot for each table."""

from statistics import geometric_mean

from matplotlib.figure import Figure

from benchmarks._tables import HELD_OUT

LEADS = {}  # for each kind of work, each table's lead; benchmarks add theirs


def draw(path):
    figure = Figure(figsize=(9, 1.3 + 0.45 * len(LEADS)), layout="constrained")
    axes = figure.subplots()
    for row, leads in enumerate(LEADS.values()):
        for held_out, color, label in (
            (False, "#3b7a57", "tuned on"),
            (True, "#d9822b", "held out"),
        ):
            own = [lead for name, lead in leads.items() if (name in HELD_OUT) == held_out]
            heights = [row + (0.1 if held_out else -0.1)] * len(own)
            axes.scatter(own, heights, s=18, color=color, alpha=0.7, label=None if row else label)
        mean = geometric_mean(leads.values())
        axes.vlines(mean, row - 0.35, row + 0.35, "black", label=None if row else "geometric mean")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="times as fast as the fastest peer")
    axes.set_xticks(ticks := [1, 2, 3, 5, 10, 20], map(str, ticks))
    axes.set_yticks(range(len(LEADS)), LEADS)
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)
