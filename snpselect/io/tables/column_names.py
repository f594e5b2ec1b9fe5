"""What people call the columns that are not values, the likeliest first."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

SAMPLE_NAMES = (
    "sample", "sampleid", "samplename", "samples", "iid", "indiv", "individual", "individualid",
    "animal", "animalid", "accession", "taxa", "patientid", "patient",
)  # fmt: skip
MARKER_NAMES = (
    "marker", "markerid", "markers", "markername", "snp", "snpid", "snpname", "rs", "rsid", "locus",
    "probe", "probeid", "probeset", "probesetid", "idref", "geneid", "gene", "genes", "genesymbol",
    "genename", "hugosymbol", "ensemblid", "ensemblgeneid", "symbol", "feature",
)  # fmt: skip
LABEL_NAMES = ("label", "labels", "class")
CLASS_NAMES = (
    *LABEL_NAMES, "breed", "population", "pop", "group", "cluster", "phenotype", "diagnosis",
    "subtype", "type", "condition", "status", "target", "outcome",
)  # fmt: skip
SUMMARY_NAMES = ("total", "grand total", "sum", "mean", "average")
# No sample is so named, though a gene may be.
STATISTICS = (
    "sd", "stdev", "stddev", "std", "se", "median", "min", "max", "variance", "basemean", "aveexpr",
    "log2foldchange", "logfc", "lfcse", "stat", "pvalue", "pval", "padj", "adjpval", "fdr", "maf",
    "callrate",
)  # fmt: skip
MARKER_FACTS = {
    "chromosome": ("chromosome", "chrom", "chr"),
    "position": ("position", "pos", "bp", "mapinfo"),
    "ref": ("ref",),
    "alt": ("alt", "counted"),
}
SAMPLE_FACTS = (
    *SAMPLE_NAMES, *CLASS_NAMES, "id", "fid", "family", "litter", "sex", "gender", "batch", "plate",
    "well", "lane", "site", "location", "collection", "repunit", "sampletype", "notes", "comments",
    "parent", "mixture",
)  # fmt: skip
COVARIATE_NAMES = (
    "age", "year", "birthyear", "date", "weight", "length", "latitude", "longitude", "bmi", "stage",
    "grade",
)  # fmt: skip
OTHER_MARKER_FACTS = (
    "id", "name", "description", "alleles", "cm", "start", "end", "strand", "length", "entrezid",
    "entrezgeneid", "year", *STATISTICS,
)  # fmt: skip
# Rows that say something of each sample, where samples are in columns. No gene is so named.
SAMPLE_ROWS = (
    *LABEL_NAMES, "breed", "population", "group", "condition", "subtype", "patient", "subject",
    "donor", "litter", "sex", "gender", "age", "batch", "parent", "mixture", "plate", "site",
    "cohort", "study",
)  # fmt: skip
# STAR's and HTSeq's counts of the reads that no gene got.
COUNTERS = (
    "n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous",
    *(f"{start}{name}" for start in ("__", "") for name in (
        "no_feature", "ambiguous", "too_low_aqual", "not_aligned", "alignment_not_unique"
    )),
)  # fmt: skip
# What pandas and R call row numbers, once a table has been saved with them and read again.
ROW_NUMBER_NAMES = ("unnamed0", "unnamed01", "index", "level0", "rownumber")


def column_keys(names: Iterable[str]) -> list[str]:
    """`Sample ID`, `sample_id` and `#SampleID` are one column name."""
    return list(_keys("\n".join([*names, ""]))[0])


@lru_cache(16)  # A header may have a million names, and is searched many times.
def _keys(lines: str) -> tuple[list[str], dict[str, int]]:
    """And where each first stands."""
    keys = re.sub(r"[^\w\n]|_", "", lines.casefold()).split("\n")[:-1]
    return keys, dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))


def column_key(name: str) -> str:
    return "".join(column_keys([name]))


def find_column(header: Sequence[str], names: Iterable[str]) -> int | None:
    """The column with the first of `names` that is there."""
    places = _keys("\n".join([*header, ""]))[1]
    return next((places[key] for key in column_keys(names) if key in places), None)
