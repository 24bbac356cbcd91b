"""`python -m benchmarks [SECTION...]` prints the tables of docs/performance.md."""

import sys
from importlib import import_module

from benchmarks.harness import HEADER

SECTIONS = ("sweeps", "scale", "theory", "figures", "simulation", "kmeans")

for name in sys.argv[1:] or SECTIONS:
    section = import_module(f"benchmarks.{name}")
    print(f"\n## {section.TITLE}\n\n{HEADER}", flush=True)
    for row in section.rows():
        print(row, flush=True)
