"""`python -m benchmarks [PART [JOB...]]`. Run nothing else meanwhile."""

import importlib
import os
import platform
import sys

from chemobench.sweep.identity import versions

PARTS = ("peers", "oil_grid", "forests", "overheads", "scaling", "survey", "workflows", "reading", "reporting")

if __name__ == "__main__":
    chosen, jobs = sys.argv[1:2] or PARTS, sys.argv[2:]
    if not set(chosen) <= {*PARTS, "simulations", "flags"}:
        sys.exit(f"Choose from: {', '.join(PARTS)}, simulations, flags")
    print(f"{platform.platform()}, {os.cpu_count()} cores;", ", ".join(map(" ".join, versions().items())))
    for part in chosen:
        print(f"\n## {part}\n", flush=True)
        importlib.import_module(f"benchmarks.{part}").main(*jobs)
