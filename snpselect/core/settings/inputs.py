"""How a data file and its labels are read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field

from snpselect.catalogue import KINDS, formats_that
from snpselect.core.settings.base import AnyCase, Commas, Positive, Settings

if TYPE_CHECKING:
    Kind = str
    FormatName = str
else:
    Kind = Literal[KINDS]
    FormatName = Literal[formats_that("read")]


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("Name an encoding, such as utf-8, utf-16 or cp1250") from None
    return name


class InputSettings(Settings):
    labels: Path | None = Field(default=None, description="File of sample IDs and their classes.")
    label_column: str | None = Field(
        default=None, description="Column of the labels file, or of DATA, that holds the classes."
    )
    parent_column: str | None = Field(
        default=None,
        description="Column that holds each class's parent, such as its reporting group, or "
        "'none' [default: one named parent].",
    )
    batch_column: str | None = Field(
        default=None,
        description="Column that holds each sample's batch, or 'none' [default: one named batch, "
        "plate, site, cohort or study].",
    )
    groups: Path | None = Field(
        default=None, description="File of sample IDs and groups (litters, patients) to keep whole."
    )
    group_column: str | None = Field(
        default=None,
        description="Column of the groups file, labels file or DATA that holds the groups.",
    )
    min_class_size: int = Field(
        default=1, ge=1, description="Leave out classes with fewer samples."
    )
    keep_labels: Annotated[tuple[str, ...], Commas] = Field(
        default=(),
        description="Labels that are real classes, though they look missing (NA) or mistyped.",
    )
    input_format: Annotated[FormatName | None, AnyCase] = Field(
        default=None,
        description="The data's format, if not as detected.",
        json_schema_extra={"metavar": "NAME"},
    )
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        default=None, description="The text's encoding, if not as detected."
    )
    kind: Annotated[Kind | None, AnyCase] = Field(
        default=None, description="What a table holds, if not as detected."
    )
    samples_in: Annotated[Literal["rows", "columns"] | None, AnyCase] = Field(
        default=None, description="Which way round a table is, if not as detected."
    )
    sample_column: str | None = Field(default=None, description="Column that holds the sample IDs.")
    ignore_columns: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="Columns of a table that are neither markers nor samples."
    )
    keep_columns: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="Real markers, though they look like the label or row numbers."
    )
    columns_per_locus: int | None = Field(
        default=None, ge=1, le=2, description="2 if a table gives each allele its own column."
    )
    leading_columns: int | None = Field(
        default=None, ge=0, description="STRUCTURE: columns before the loci, the ID's among them."
    )
    missing: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="More spellings of a missing value in a table."
    )
    decimal: Annotated[Literal["point", "comma"] | None, AnyCase] = Field(
        default=None, description="The decimal mark, where a table leaves it in doubt."
    )
    strand: Annotated[Literal["forward", "plus", "top", "ab"] | None, AnyCase] = Field(
        default=None,
        description="Which alleles of a Final Report to read [default: the first present].",
    )
    min_depth: int = Field(
        default=1, ge=0, lt=2**31, description="VCF: a call with fewer reads is missing."
    )
    min_gq: int = Field(
        default=0, ge=0, lt=2**31, description="VCF: a call with a lower GQ is missing."
    )
    keep_filtered: bool = Field(default=False, description="VCF: keep calls that failed a filter.")
    max_ct: Positive | None = Field(
        default=None, description="qPCR: the Ct of a gene that was not detected [default: 40]."
    )
    marker_map: Path | None = Field(
        default=None,
        description="Table of marker names, chromosomes and positions, such as a SNP map.",
    )
