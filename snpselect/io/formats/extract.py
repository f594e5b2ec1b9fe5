"""A list of names, for `plink --extract`."""

from pathlib import Path

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.markers import column_or_none
from snpselect.core.messages import warn
from snpselect.io.exports import write_lines
from snpselect.io.format import Format


def write_extract(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    """The names that the original file uses, since that is what PLINK will look for."""
    table = dataset.markers.take(markers)
    keys = table["marker"].to_pylist()
    names = column_or_none(table, "name")
    if any(name not in (None, key) for name, key in zip(names, keys, strict=True)):
        warn(
            "Some markers have no name of their own in the data, so --extract may miss them or "
            "take too many. --format plink is exact."
        )
    write_lines(
        outputs,
        path,
        (key if name in (None, "", ".") else name for key, name in zip(keys, names, strict=True)),
    )


EXTRACT = Format("a list of markers", write=write_extract, export_suffix=".txt")
