"""Finding the column that names each sample's batch."""

from dataclasses import replace

from snpselect.core.arrays import Texts, texts
from snpselect.core.batches import BatchLayout, Design
from snpselect.core.dataset import Dataset
from snpselect.core.sample_columns import batch_columns, filled_down, in_one_case
from snpselect.io.label_checks import without_missing_words
from snpselect.io.tables.column_names import find_column

NO_BATCHES = "none"
# Of several columns, the first of these is allowed for. Batches that are held out whole come
# late, since the folds can do that for any number of columns.
_URGENCY = (Design.CONFOUNDED, Design.WITHIN, Design.ACROSS, Design.UNRELATED)


def with_batches(dataset: Dataset, name: str, cells: Texts) -> Dataset:
    return replace(dataset, batches=_as_batches(cells), batch_column=name)


def with_usual_batches(dataset: Dataset, label_name: str | None) -> Dataset:
    """From the columns that have a batch's usual names."""
    cohort = dataset.cohort()
    named = {
        name: _as_batches(dataset.columns[name])
        for name in batch_columns(dataset.columns)
        if find_column([name], [label_name or ""]) is None
    }
    several = {name: cells for name, cells in named.items() if 1 < len(set(cells)) < len(cells)}
    if not several:
        return dataset

    def urgency(name: str) -> tuple[int, int]:
        cells = several[name]
        if not len(cohort):
            return 0, len(set(cells))
        design = BatchLayout.of(cohort.classes, cells[cohort.rows]).design
        return _URGENCY.index(design), len(set(cells))

    first = min(several, key=urgency)
    batches = several.pop(first)
    return replace(dataset, batches=batches, batch_column=first, other_batches=several)


def _as_batches(cells: Texts) -> Texts:
    return texts(in_one_case(without_missing_words(texts(filled_down(cells.tolist())))))
