"""Write a simulated baseline of salmon stocks, and two weeks' catch from it.

    python sample_data/simulate_salmon.py sample_data/simulated_salmon

writes STEM.csv.gz and STEM_catch.csv.gz, with two columns to a locus. No real fish is behind them.
"""

import argparse
import csv
import gzip
import io
from itertools import product
from pathlib import Path

import numpy as np

# Each reporting group's rivers, with the fish that the baseline has of each.
RIVERS = {
    "Coast": {"Alder": 60, "Birch": 45, "Cedar": 40, "Dogwood": 3},
    "Valley": {"Elm": 70, "Fir": 50, "Gorse": 45, "Hazel": 40},
    "Upland": {"Ivy": 45, "Juniper": 35},
    "Lake": {"Larch": 40},
}
# The rivers that each week's fish come from. Willow is not in the baseline.
CATCH = {
    "week1": {"Alder": 30, "Birch": 10, "Elm": 70, "Fir": 50, "Ivy": 20, "Larch": 20},
    "week2": {"Alder": 80, "Cedar": 40, "Elm": 20, "Juniper": 50, "Larch": 4, "Willow": 6},
}
HAPLOTYPE_LOCI, SNPS = 60, 35
# Drift (Fst) from the ancestor to a group, from a group to a river, and to the stranger.
GROUP_DRIFT, RIVER_DRIFT, STRANGER_DRIFT = 0.03, 0.008, 0.3
MISSING_SHARE = 0.02


def loci(random: np.random.Generator) -> dict[str, list[str]]:
    """Each one's alleles. The last is mitochondrial."""
    haplotypes = ["".join(bases) for bases in product("AG", "CT", "AC", "GT")]
    found = {
        f"mhap{number:02}": random.choice(haplotypes, random.integers(3, 9), replace=False).tolist()
        for number in range(1, HAPLOTYPE_LOCI + 1)
    }
    found |= {f"snp{number:02}": ["A", "G"] for number in range(1, SNPS + 1)}
    return found | {"mtDNA": haplotypes[:4]}


def drifted(source: list[np.ndarray], fst: float, random: np.random.Generator) -> list[np.ndarray]:
    """Balding and Nichols' model."""
    return [random.dirichlet(locus * (1 - fst) / fst + 1e-3) for locus in source]


def fish(
    alleles: dict[str, list[str]], frequencies: list[np.ndarray], random: np.random.Generator
) -> list[str]:
    cells = []
    for names, locus in zip(alleles.values(), frequencies, strict=True):
        failed = random.random() < MISSING_SHARE
        cells += ["", ""] if failed else random.choice(names, 2, p=locus).tolist()
    return [*cells[:-1], ""]


def write(path: Path, rows: list[list[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    path.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))


def simulate(stem: Path, seed: int = 1) -> None:
    random = np.random.default_rng(seed)
    alleles = loci(random)
    ancestor = [random.dirichlet(np.full(len(names), 1.5)) for names in alleles.values()]
    rivers = {"Willow": drifted(ancestor, STRANGER_DRIFT, random)}
    for own in RIVERS.values():
        group = drifted(ancestor, GROUP_DRIFT, random)
        rivers |= {river: drifted(group, RIVER_DRIFT, random) for river in own}
    columns = [column for name in alleles for column in (name, f"{name}.1")]

    baseline = [
        [f"{river}{number:02}", river, group, *fish(alleles, rivers[river], random)]
        for group, own in RIVERS.items()
        for river, size in own.items()
        for number in range(1, size + 1)
    ]
    write(Path(f"{stem}.csv.gz"), [["sample", "label", "parent", *columns], *baseline])
    catch = [
        [f"{week}_{number:03}", week, *fish(alleles, rivers[river], random)]
        for week, own in CATCH.items()
        for number, river in enumerate(random.permutation(np.repeat([*own], [*own.values()])), 1)
    ]
    write(Path(f"{stem}_catch.csv.gz"), [["sample", "mixture", *columns], *catch])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stem", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    simulate(**vars(parser.parse_args()))
