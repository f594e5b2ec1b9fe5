"""A panel and its data, in other tools' formats."""

import gzip
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from snpselect.data.arrays import Ints, spans
from snpselect.data.dataset import BLOCK_VALUES, Dataset
from snpselect.data.markers import COMPLEMENT, column_or_none
from snpselect.formats.files import Outputs
from snpselect.formats.readers.plink import BED_MAGIC
from snpselect.formats.records import csv_cells
from snpselect.messages import SnpselectError, warn

_GENEPOP_NUMBERS = {"A": "01", "C": "02", "G": "03", "T": "04"}


def plink_files(path: Path) -> list[Path]:
    stem = path.with_suffix("") if path.suffix == ".bed" else path
    return [Path(f"{stem}{suffix}") for suffix in (".bed", ".bim", ".fam")]


def _write_lines(outputs: Outputs, path: Path, lines: Iterable[str]) -> None:
    opener: Callable[..., IO[str]] = gzip.open if path.suffix == ".gz" else open  # type: ignore[assignment]
    with opener(outputs.draft(path), "wt", encoding="utf-8", newline="") as stream:
        stream.writelines(line + "\n" for line in lines)


def _words(names: Iterable[str], what: str, forbidden: str = r"\s") -> list[str]:
    """Names for a format that can't hold some characters."""
    given = list(names)
    words = [re.sub(forbidden, "_", name) for name in given]
    if len(set(words)) < len(set(given)):
        raise SnpselectError(
            f"two {what} differ only in characters that this format can't hold. Rename one."
        )
    if words != given:
        warn(f"This format can't hold some characters of the {what}, so they became underscores.")
    return words


def _sites(dataset: Dataset, markers: Ints) -> list[tuple[str, str, int, str | None, str | None]]:
    """Name, chromosome, position, ref and alt. Dosages without letters count B against A."""
    if not dataset.is_genotypes:
        raise SnpselectError(
            f"{dataset.name} holds expression values. Use --format csv, extract or assay."
        )
    table = dataset.markers.take(markers)
    chromosomes, places, refs, alts = (
        column_or_none(table, name) for name in ("chromosome", "position", "ref", "alt")
    )
    if "ref" not in table.column_names:
        warn(
            f"{dataset.name} has no allele letters, so the counted allele is written as B and the "
            "other as A."
        )
        refs, alts = ["A"] * len(table), ["B"] * len(table)
    names = _words(table["marker"].to_pylist(), "marker names")
    return [
        (name, chromosome or "0", place or 0, ref, alt)
        for name, chromosome, place, ref, alt in zip(
            names, chromosomes, places, refs, alts, strict=True
        )
    ]


def write_extract(outputs: Outputs, path: Path, dataset: Dataset, markers: Ints) -> None:
    """The names that the original file uses, since that is what PLINK will look for."""
    table = dataset.markers.take(markers)
    keys, names = table["marker"].to_pylist(), column_or_none(table, "name")
    if any(name not in (None, key) for name, key in zip(names, keys, strict=True)):
        warn(
            "Some markers have no name of their own in the data, so --extract may miss them or "
            "take too many. --format plink is exact."
        )
    _write_lines(
        outputs,
        path,
        (key if name in (None, "", ".") else name for key, name in zip(keys, names, strict=True)),
    )


def write_plink(outputs: Outputs, path: Path, dataset: Dataset, markers: Ints) -> None:
    """In the data's own marker order, which PLINK needs. The family ID is the label."""
    markers = np.sort(markers)
    sites, (bed, bim, fam) = _sites(dataset, markers), plink_files(path)
    with outputs.draft(bed).open("wb") as stream:
        stream.write(BED_MAGIC)
        for part in dataset.blocks(len(markers)):
            stream.write(dataset.matrix[markers[part]].tobytes())
    _write_lines(
        outputs,
        bim,
        (
            f"{chromosome}\t{name}\t0\t{place}\t{alt or 0}\t{ref or 0}"
            for name, chromosome, place, ref, alt in sites
        ),
    )
    pairs = zip(
        _words(dataset.labels, "labels"), _words(dataset.samples, "sample IDs"), strict=True
    )
    _write_lines(outputs, fam, (f"{label or 0} {sample} 0 0 0 -9" for label, sample in pairs))


def write_vcf(outputs: Outputs, path: Path, dataset: Dataset, markers: Ints) -> None:
    markers = np.sort(markers)
    sites, calls = _sites(dataset, markers), np.array([b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."])

    def lines() -> Iterable[str]:
        yield "##fileformat=VCFv4.2"
        yield from (f"##contig=<ID={name}>" for name in dict.fromkeys(site[1] for site in sites))
        yield '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'
        yield "\t".join(
            [
                "#CHROM",
                "POS",
                "ID",
                "REF",
                "ALT",
                "QUAL",
                "FILTER",
                "INFO",
                "FORMAT",
                *_words(dataset.samples, "sample IDs", r"[\t\n]"),
            ]
        )
        for part in dataset.blocks(len(markers)):
            for (name, chromosome, place, ref, alt), row in zip(
                sites[part], dataset.dosages(markers[part]), strict=True
            ):
                alt = alt or ("N" if (row > 0).any() else ".")
                site = f"{chromosome}\t{place}\t{name}\t{ref or 'N'}\t{alt}\t.\t.\t.\tGT"
                yield site + calls[row].tobytes().decode()

    _write_lines(outputs, path, lines())


def _sample_rows(dataset: Dataset, markers: Ints, rows: Ints) -> Iterable[np.ndarray]:
    for part in spans(len(rows), 8 * BLOCK_VALUES // len(markers)):
        blocks = [
            dataset.values(markers[block], rows[part]) for block in dataset.blocks(len(markers))
        ]
        yield from np.concatenate(blocks).T


def write_genepop(outputs: Outputs, path: Path, dataset: Dataset, markers: Ints) -> None:
    """A population per class, and one for unlabelled samples. A, C, G and T are 01 to 04."""
    sites = _sites(dataset, markers)
    calls = np.array(
        [
            [f" {ref}{ref}", f" {ref}{alt}", f" {alt}{alt}", " 0000"]
            for ref, alt in (_genepop_alleles(*site[3:]) for site in sites)
        ],
        "S5",
    )
    samples, order = (
        _words(dataset.samples, "sample IDs", r"[,\n]"),
        np.argsort(dataset.labels.astype(str), kind="stable"),
    )

    def lines() -> Iterable[str]:
        yield "snpselect panel. Populations: " + "; ".join(
            label or "(unlabelled)" for label in dict.fromkeys(dataset.labels[order])
        )
        yield from _words((site[0] for site in sites), "marker names", ",")
        last = None
        for row, values in zip(order, _sample_rows(dataset, markers, order), strict=True):
            if dataset.labels[row] != last:
                last = dataset.labels[row]
                yield "Pop"
            yield (
                f"{samples[row]} ,"
                + calls[np.arange(len(sites)), np.nan_to_num(values, nan=3).astype(int)]
                .tobytes()
                .decode()
            )

    _write_lines(outputs, path, lines())


def _genepop_alleles(*alleles: str | None) -> list[str]:
    if all(allele in COMPLEMENT for allele in alleles):
        return [_GENEPOP_NUMBERS[allele or ""] for allele in alleles]
    if all(allele and allele.isdecimal() and len(allele) <= 2 for allele in alleles):
        return [(allele or "").zfill(2) for allele in alleles]
    first = _GENEPOP_NUMBERS.get(alleles[0] or "", "01")
    return [first, "02" if first == "01" else "01"]


def write_panel_csv(outputs: Outputs, path: Path, dataset: Dataset, markers: Ints) -> None:
    """A row per sample: dosages of the `alt` allele, or values as they were read."""

    def cells(names: Iterable[str]) -> list[str]:
        return list(csv_cells(pa.array(list(names), pa.string()), separator).to_pylist())

    def lines() -> Iterable[str]:
        yield separator.join(
            cells(["sample", "label", *dataset.markers["marker"].take(markers).to_pylist()])
        )
        rows = _sample_rows(dataset, markers, np.arange(len(dataset.samples)))
        for sample, label, values in zip(
            cells(dataset.samples), cells(dataset.labels), rows, strict=True
        ):
            written = pa.array(values, mask=np.isnan(values)).cast(pa.string()).fill_null("")
            yield separator.join([sample, label, *written.to_pylist()])

    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    _write_lines(outputs, path, lines())


WRITERS = {
    "extract": write_extract,
    "plink": write_plink,
    "csv": write_panel_csv,
    "vcf": write_vcf,
    "genepop": write_genepop,
}
