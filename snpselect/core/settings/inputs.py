"""How a data file and its labels are read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from snpselect.catalogue import LOCUS_TYPES
from snpselect.core.settings.base import AnyCase, Commas, Settings

if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[tuple(LOCUS_TYPES)]


class InputSettings(Settings):
    labels: Path | None = Field(default=None, description="File of sample IDs and their classes.")
    label_column: str | None = Field(
        default=None, description="Column of the labels file, or of DATA, that holds the classes."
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
    marker_map: Path | None = Field(
        default=None,
        description="Table of marker names, chromosomes and positions, such as a SNP map.",
    )
