"""Small data sets, and plain readers and writers that share nothing with the product's."""

import csv
import html
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import snpselect
from sample_data.simulate_pigs import simulate
from snpselect.loci.biallelic.packing import dosages_of, pack
from snpselect.popgen.samples import Genotypes

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
CASES = ROOT / "tests" / "cases"
COLON = ROOT / "sample_data" / "colon.csv.gz"
SNPSELECT = [sys.executable, "-m", "snpselect"]
QUICK_GA = "--population 8 --generations 3"


def simulated(stem, **shape):
    simulate(stem, **shape)
    return stem


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def write_csv(path, rows, delimiter=",", encoding="utf-8", **dialect):
    with Path(path).open("w", newline="", encoding=encoding) as stream:
        csv.writer(stream, delimiter=delimiter, **{"lineterminator": "\n", **dialect}).writerows(
            rows
        )
    return path


def matrix(data):
    """Samples × markers, with NaN for missing."""
    return data.values(slice(None)).T.astype(float)


def names(data):
    return data.markers["marker"].to_pylist()


def scores_of(selection):
    table = selection.table
    return dict(zip(table["marker"].to_pylist(), table["score"].to_pylist(), strict=True))


def figure(result, markers="selected", metric="accuracy"):
    [row] = result.rows(markers=markers, metric=metric)
    return row["value"]


def noise(samples=60, markers=5000, seed=0):
    random = np.random.default_rng(seed)
    values = random.binomial(2, random.uniform(0.2, 0.8, markers), (samples, markers))
    return snpselect.dataset(values, random.permutation(np.arange(samples) % 2))


def expression(samples=60, genes=300, classes=3, seed=0, missing=0.0):
    """The first 20 genes carry the classes."""
    random = np.random.default_rng(seed)
    codes = np.arange(samples) % classes
    values = random.normal(8, 1, (samples, genes))
    values[:, :20] += random.normal(0, 1, (classes, 20))[codes]
    values[random.random(values.shape) < missing] = np.nan
    return snpselect.dataset(
        values, [f"class{code}" for code in codes], samples=[f"s{at}" for at in range(samples)]
    )


def subset(data, rows=slice(None), markers=slice(None)):
    """A new data set, as if it came from a file of only these samples and markers."""
    rows, markers = np.arange(len(data.samples))[rows], np.arange(data.n_markers)[markers]
    stored = (
        pack(dosages_of(data, markers, rows))
        if data.kind == "genotypes"
        else data.values(markers, rows)
    )
    return replace(
        data,
        samples=data.samples[rows],
        labels=data.labels[rows],
        groups=data.groups[rows],
        markers=data.markers.take(markers),
        matrix=stored,
        columns={},
        memo={},
    )


def with_calls(data, dosages=None, **annotations):
    """The same samples, with other dosages (markers × samples) or marker annotations."""
    markers = pa.table(
        {
            name: column
            for name, column in (data.markers.to_pydict() | annotations).items()
            if column is not None
        }
    )
    return replace(
        data,
        markers=markers,
        matrix=data.matrix if dosages is None else pack(dosages.astype(np.int8)),
        memo={},
    )


def genotype_letters(data):
    """Markers × samples of sorted letter pairs, which no choice of the counted allele changes."""
    pairs = zip(data.markers["ref"].to_pylist(), data.markers["alt"].to_pylist(), strict=True)
    return [
        ["" if d < 0 else "".join(sorted([alt] * d + [ref] * (2 - d))) for d in row]
        for (ref, alt), row in zip(pairs, dosages_of(data, slice(None)).tolist(), strict=True)
    ]


def allele_pairs(data):
    """Samples × markers of sorted alleles by name: one if haploid, and none for no call."""
    by_marker = []
    for marker, genotypes in zip(
        data.markers.to_pylist(), data.genotypes(slice(None)), strict=True
    ):
        alleles = [marker["ref"], *(marker["alt"] or "").split(",")]
        calls = [sorted([a, b]) for at, b in enumerate(alleles) for a in alleles[: at + 1]] + [[]]
        by_marker.append([calls[each][: marker.get("ploidy", 2)] for each in genotypes])
    return [list(row) for row in zip(*by_marker, strict=True)]


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    finished = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def write_table(path, values, labels=None, **columns):
    """Samples s0, s1, … in rows; `columns` come before the markers g0, g1, …"""
    named = {"sample": [f"s{at}" for at in range(len(values))], **columns}
    if labels is not None:
        named["label"] = labels
    header = [*named, *(f"g{at}" for at in range(values.shape[1]))]
    rows = zip(zip(*named.values(), strict=True), values.tolist(), strict=True)
    return write_csv(path, [header, *([*lead, *row] for lead, row in rows)])


def said(made):
    """Its caveats, as one text."""
    return " ".join(caveat.text for caveat in made.caveats)


def assert_chance(results, classes=2):
    """The mean over seeds is within its own interval of chance, and so is nearly every seed."""
    rows = [result.rows(markers="selected", metric="accuracy")[0] for result in results]
    margin = np.mean([row["high"] - row["low"] for row in rows]) / 2 / np.sqrt(len(rows))
    assert abs(np.mean([row["value"] for row in rows]) - 1 / classes) < 1.25 * margin
    assert sum(row["low"] > 1 / classes for row in rows) <= 1


def headline(folder):
    page = snpselect.write_report(folder).read_text()
    return html.unescape(re.search("<h1>(.*)</h1>", page)[1])


def page_text(folder):
    page = snpselect.write_report(folder).read_text()
    return html.unescape(re.sub("<[^>]*>", " ", page))


def without_claims(rows):
    """Rows of calls, as they would be for samples with no labels."""
    return [{key: row[key] for key in row if key not in ("claim", "verdict")} for row in rows]


def of_snps(reads):
    return Genotypes(reads, np.empty((reads.shape[2], 0, 2), np.int32))
