"""Finding the column that names each sample's batch."""

from dataclasses import replace

from snpselect.core.arrays import Texts, codes_of, texts
from snpselect.core.batches import cell_counts, relatedness
from snpselect.core.dataset import Dataset
from snpselect.core.sample_columns import batch_columns, filled_down, in_one_case
from snpselect.io.label_checks import without_missing_words
from snpselect.io.tables.column_names import find_column

NO_BATCHES = "none"


def with_batches(dataset: Dataset, name: str, cells: Texts) -> Dataset:
    named = without_missing_words(texts(filled_down(cells.tolist())))
    return replace(dataset, batches=texts(in_one_case(named)), batch_column=name)


def with_usual_batches(dataset: Dataset, label_name: str | None) -> Dataset:
    """Of several columns with a batch's usual names, that which follows the labels most closely."""
    options = [
        with_batches(dataset, name, dataset.columns[name])
        for name in batch_columns(dataset.columns)
        if find_column([name], [label_name or ""]) is None
    ]
    several = (each for each in options if 1 < len(each.batch_rows()) < len(each.samples))
    return max(several, key=_relatedness, default=dataset)


def _relatedness(dataset: Dataset) -> float:
    cohort = dataset.cohort()
    if not len(cohort) or dataset.batches is None:
        return 0.0
    return relatedness(cell_counts(cohort.classes, codes_of(dataset.batches[cohort.rows])))
