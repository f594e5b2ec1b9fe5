"""Print the benchmarks as Markdown tables. `make bench` installs the peers and runs this."""

import argparse
import logging
import platform
import random
from pathlib import Path

from benchmarks import (
    ancestry,
    chains,
    cohorts,
    commands,
    crosses,
    growth,
    intervals,
    large_files,
    orders,
    panels,
    quality,
    readers,
    searches,
    stocks,
)
from benchmarks.harness import ROOT, Bench

SUITES = {
    "searches": searches.searches,
    "start-up": commands.start_up,
    "commands": commands.commands,
    "growth": growth.growth,
    "readers": readers.readers,
    "vcf": large_files.vcf,
    "genome": large_files.genome,
    "piped": large_files.piped,
    "many-samples": large_files.many_samples,
    "grid": panels.grid,
    "panels": panels.panels,
    "gene-panels": panels.gene_panels,
    "cohorts": cohorts.other_cohorts,
    "own-cohort": cohorts.own_cohort,
    "batches": cohorts.batches,
    "chain": chains.default_chain,
    "search-quality": chains.searches_and_greedy,
    "refills": orders.refills,
    "calibration": quality.calibration,
    "crosses": crosses.crosses,
    "many-classes": crosses.many_classes,
    "ancestry": ancestry.ancestry,
    "ancestry-speed": ancestry.beside_fastmixture,
    "stocks": stocks.stocks,
    "stock-speed": stocks.stock_speed,
    "intervals": intervals.intervals,
    "papers": quality.papers,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", default=",".join(SUITES), help="of %(default)s")
parser.add_argument(
    "--sizes", default="small,usual,wide,large", help="for `commands`, of %(default)s"
)
parser.add_argument(
    "--seed",
    type=int,
    default=random.randrange(10**6),
    help="of the simulated inputs; fresh by default",
)
parser.add_argument(
    "--public",
    type=Path,
    help="a folder with the public sets, in genotypes/, expression/ and cohorts/",
)
arguments = parser.parse_args()

logging.getLogger("snpselect").setLevel(logging.ERROR)
work = ROOT / "benchmarks" / "work" / str(arguments.seed)
work.mkdir(parents=True, exist_ok=True)
bench = Bench(
    work,
    arguments.seed,
    arguments.sizes.split(","),
    arguments.public and arguments.public.resolve(),
)
print(
    f"Seed {bench.seed}; {platform.platform()}; Python {platform.python_version()}. "
    f"Inputs are kept in {work}."
)
for name in arguments.only.split(","):
    SUITES[name](bench)
