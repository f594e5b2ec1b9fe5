"""Simulated inputs, made afresh for each seed."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from sample_data.simulate_pigs import simulate

# Samples, markers, classes.
GENOTYPES = {
    "usual": (356, 16_579, 21),
    "wide": (3000, 50_000, 100),
    "large": (10_000, 500_000, 20),
}
EXPRESSION = {"small": (60, 2000, 2), "wide": (500, 60_000, 4)}


def label(shape):
    return f"{shape[0]:,} × {shape[1]:,}"


def genotypes(bench, shape):
    """The stem of a PLINK set whose family IDs are its labels."""
    stem = "g" + "_".join(map(str, shape))
    if not (bench.work / f"{stem}_labels.csv").exists():
        simulate(bench.work / stem, *shape, seed=bench.seed)
        _shuffle_labels(bench, bench.work / stem)
    return stem


def _shuffle_labels(bench, stem):
    """As a labels file, and as PLINK's phenotypes."""
    fam = pd.read_csv(f"{stem}.fam", sep=r"\s+", header=None)
    labels = np.random.default_rng(bench.seed).permutation(fam[0])
    frame = pd.DataFrame({"FID": fam[0], "IID": fam[1], "label": labels})
    frame.to_csv(f"{stem}_shuffled.txt", sep="\t", index=False)
    frame[["IID", "label"]].to_csv(f"{stem}_shuffled.csv", index=False)


def expression(bench, shape):
    """The stem of a .csv and an .arff of unlogged intensities; one gene in twenty differs."""
    (samples, genes, classes), stem = shape, "e" + "_".join(map(str, shape))
    if not (bench.work / f"{stem}.arff").exists():
        random, codes = np.random.default_rng(bench.seed), np.arange(samples) % classes
        effects = random.normal(0, 0.4, (classes, genes)) * (random.random(genes) < 0.05)
        shared = random.normal(size=(samples, 5)) @ random.normal(0, 0.2, (5, genes))
        values = (
            2
            ** (
                random.normal(8, 1.5, genes)
                + effects[codes]
                + shared
                + random.normal(0, 0.6, (samples, genes))
            )
        ).round(2)
        columns = {
            "sample": [f"s{at}" for at in range(samples)],
            "label": [f"c{code}" for code in codes],
        }
        table, plain = (
            pa.table(columns | {f"g{at}": gene for at, gene in enumerate(values.T)}),
            csv.WriteOptions(include_header=False, quoting_style="none"),
        )
        attributes = "".join(f"@attribute {name} numeric\n" for name in table.column_names[2:])
        names = ",".join(sorted(set(columns["label"])))
        for suffix, head, body in (
            ("csv", ",".join(table.column_names), table),
            (
                "arff",
                f"@relation r\n@attribute class {{{names}}}\n{attributes}@data",
                table.drop_columns("sample"),
            ),
        ):
            with (bench.work / f"{stem}.{suffix}").open("wb") as stream:
                stream.write(f"{head}\n".encode())
                csv.write_csv(body, stream, plain)
    return stem
