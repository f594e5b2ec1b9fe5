"""A second colon cohort, simulated from the real one: new patients, on another platform.

python simulate_cohort.py colon.csv.gz simulated_colon_cohort.csv.gz
"""

import csv
import gzip
import io
import sys
from pathlib import Path

import numpy as np

# Unlike the real set, it is mostly normal tissue.
CLASS_SIZES = {"normal": 45, "tumor": 25}
# In log2 units: how far the platform shifts each gene, and its own noise.
GENE_SHIFT = 0.8
NOISE = 0.3
# The standard deviation of the logarithm of each gene's response.
RESPONSE = 0.2


def simulate(source: Path, target: Path, seed: int = 0) -> None:
    with gzip.open(source, "rt", newline="") as stream:
        header, *rows = csv.reader(stream)
    labels = np.array([row[1] for row in rows])
    logged = np.log2(np.array([row[2:] for row in rows], float))
    random = np.random.default_rng(seed)

    # A patient is a class's mean, plus a random blend of its patients' departures from it.
    patients = []
    for label, size in CLASS_SIZES.items():
        own = logged[labels == label]
        blends = random.normal(0, 1 / np.sqrt(len(own) - 1), (size, len(own)))
        patients.append(own.mean(axis=0) + blends @ (own - own.mean(axis=0)))
    levels = logged.mean(axis=0)
    departures = np.vstack(patients) - levels
    responses = random.lognormal(0, RESPONSE, len(levels))
    shifts = random.normal(0, GENE_SHIFT, len(levels))
    measured = levels + shifts + responses * departures + random.normal(0, NOISE, departures.shape)

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    new_labels = np.repeat(list(CLASS_SIZES), list(CLASS_SIZES.values()))
    for number, at in enumerate(random.permutation(len(measured)), 1):
        writer.writerow(
            [f"sim{number:02}", new_labels[at], *(f"{each:.1f}" for each in measured[at])]
        )
    target.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))


if __name__ == "__main__":
    simulate(Path(sys.argv[1]), Path(sys.argv[2]))
