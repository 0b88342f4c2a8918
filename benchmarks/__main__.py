"""Run the named benchmarks, or all of them. Each is a module here with a `run(options)`."""

import argparse
import pkgutil
import time
from importlib import import_module
from pathlib import Path

from benchmarks import _chart

HERE = Path(__file__).parent
NAMES = [module.name for module in pkgutil.iter_modules([HERE]) if module.name[0] != "_"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--tables", type=lambda text: text.split(","), help="only these, with commas")
parser.add_argument("--repeats", type=int, default=3, help="the most timed runs after the warm-up")
parser.add_argument("--threads", type=int, help="only this many, for `boosting`")
parser.add_argument("--chart", help="where to draw the leads of boosting and forests")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"no benchmark named {', '.join(unknown)}")
for name in options.names or NAMES:
    print(f"\n## {name}\n", flush=True)
    start = time.perf_counter()
    import_module(f"benchmarks.{name}").run(options)
    print(f"\nThat took {time.perf_counter() - start:.0f} s.", flush=True)
    if options.chart and _chart.LEADS:
        _chart.draw(options.chart)
