"""The sample and marker files that PLINK's formats share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.dataset import Dataset
from snpselect.core.markers import marker_table, numbers
from snpselect.core.messages import SnpselectError, counted, notice
from snpselect.io.assembly import alleles, assemble_parsed, positions
from snpselect.io.tables.grid import Grid
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import NO_QUOTE, SPACES, Sheet

FAM_COLUMNS = ("family", "individual", "father", "mother", "sex", "phenotype")


def plink_sheet(text: Text, *headers: Sequence[str]) -> Sheet:
    """Under the longest of `headers` that its first line fills. PLINK passes over any more."""
    text = text.uncommented()
    width = len("".join(text.peek(1)).split())
    header = next((each for each in headers if len(each) <= width), headers[-1])
    return Sheet(text, SPACES, [*header, *[""] * (width - len(header))], quote=NO_QUOTE)


def read_fam(text: Text) -> tuple[list[str], dict[str, list[str]]]:
    columns = plink_sheet(text, FAM_COLUMNS).read_columns(range(len(FAM_COLUMNS)))
    return _pedigree(text.path, *(column.to_pylist() for column in columns))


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
    # 0 is missing only among cases and controls.
    absent = {"-9", "NA", *(["0"] if set(phenotypes) <= {"-9", "NA", "0", "1", "2"} else [])}
    known = ["" if value in absent else value for value in phenotypes]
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


def read_sites(text: Text, *last: str) -> dict[str, Any]:
    """The columns of a .map or, with `last` naming its alleles, a .bim. Either may lack cM."""
    wanted = ("chromosome", "name", "position", *last)
    sheet = plink_sheet(text, (*wanted[:2], "cM", *wanted[2:]), wanted)
    sites = dict(zip(wanted, sheet.read_columns(map(sheet.header.index, wanted)), strict=True))
    return sites | {"position": positions(text.path, sites["position"])}


def read_bim(text: Text) -> pa.Table:
    sites = read_sites(text, "alt", "ref")
    sites |= {name: alleles(sites[name]) for name in ("ref", "alt")}
    return marker_table(sites.pop("name"), **sites)


def without_excluded(dataset: Dataset) -> Dataset:
    """To PLINK, a negative position excludes a marker."""
    if (pc.min(dataset.markers["position"]).as_py() or 0) >= 0:
        return dataset
    excluded = numbers(pc.less(dataset.markers["position"], 0).fill_null(False))
    if excluded.all():
        raise SnpselectError(f"{dataset.name} holds no markers but those with negative positions.")
    notice(
        f"{dataset.name}: {counted(int(excluded.sum()), 'marker')} left out for a negative "
        "position, as PLINK does."
    )
    return dataset.of_markers(np.flatnonzero(~excluded))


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
