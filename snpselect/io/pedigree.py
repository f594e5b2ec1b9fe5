"""The sample and marker files that PLINK's formats share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.markers import marker_table
from snpselect.core.messages import notice
from snpselect.io.assembly import alleles, assemble_parsed, positions
from snpselect.io.tables.grid import Grid
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import SPACES, Sheet

FAM_COLUMNS = ("family", "individual", "father", "mother", "sex", "phenotype")


def read_fields(path: Path, names: tuple[str, ...], wanted: list[int]) -> list[Any]:
    return Sheet(Text(path), SPACES, names, quote="\0").read_columns(wanted)


def read_fam(path: Path) -> tuple[list[str], dict[str, list[str]]]:
    columns = read_fields(path, FAM_COLUMNS, list(range(len(FAM_COLUMNS))))
    return _pedigree(path, *(column.to_pylist() for column in columns))


def _pedigree(
    path: Path,
    families: list[str],
    individuals: list[str],
    fathers: list[str],
    mothers: list[str],
    sexes: list[str],
    phenotypes: list[str],
) -> tuple[list[str], dict[str, list[str]]]:
    samples = plink_samples(families, individuals)
    if samples != individuals:
        notice(f"{path}: individual IDs repeat, so samples are named FAMILY_INDIVIDUAL.")
    known = ["" if value in ("-9", "0", "NA") else value for value in phenotypes]
    return samples, {
        "family": families,
        "individual": individuals,
        "sex": sexes,
        "phenotype": known,
        **parent_columns(families, fathers, mothers),
    }


def parent_columns(
    families: list[str], fathers: list[str], mothers: list[str]
) -> dict[str, list[str]]:
    """For the parents that are given. Their IDs hold only within a family, and 0 is unknown."""
    columns = {}
    for name, parents in (("father", fathers), ("mother", mothers)):
        pairs = zip(families, parents, strict=True)
        named = [
            "" if parent in ("0", "-9", "NA") else f"{family}_{parent}" for family, parent in pairs
        ]
        if any(named):
            columns[name] = named
    return columns


def read_bim(path: Path) -> pa.Table:
    header = ("chromosome", "name", "cM", "position", "counted", "other")
    chromosome, name, position, alt, ref = read_fields(path, header, [0, 1, 3, 4, 5])
    return marker_table(
        name,
        chromosome=chromosome,
        position=positions(path, position),
        ref=alleles(ref),
        alt=alleles(alt),
    )


def with_pedigree(path: Path, grid: Grid, names: pa.StringArray, facts: dict[str, Any]) -> Dataset:
    lead = (grid.aside["family"], grid.row_names, *(grid.aside[name] for name in FAM_COLUMNS[2:]))
    samples, columns = _pedigree(path, *(column.to_pylist() for column in lead))
    return assemble_parsed(path, grid.parsed, samples, names, facts, columns)


def plink_samples(families: Sequence[str], individuals: Sequence[str]) -> list[str]:
    """The individual's ID, with the family's before it if that is needed to make it unique."""
    if len(set(individuals)) == len(individuals):
        return list(individuals)
    return [
        f"{family}_{individual}" for family, individual in zip(families, individuals, strict=True)
    ]
