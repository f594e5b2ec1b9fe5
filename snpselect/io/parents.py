"""Each class's parent, from a column that gives one for each sample."""

from collections import Counter, defaultdict
from collections.abc import Collection

from snpselect.core.arrays import Texts
from snpselect.core.messages import SnpselectError, listing, notice, remark, unheard, warn
from snpselect.core.parents import Parents
from snpselect.io.label_checks import as_labels, without_missing_words

NO_PARENTS = "none"
# Where fewer samples agree with the rest of their class, the column holds something else.
_NEARLY_NESTED = 0.9


def parents_in(
    labels: Texts, cells: Texts, column: str, asked_for: bool, kept: Collection[str]
) -> dict[str, str]:
    """A column that is not `asked_for` is passed over unless it looks like classes of classes."""
    cells = without_missing_words(cells, kept)
    by_class: dict[str, Counter[str]] = defaultdict(Counter)
    for label, cell in zip(labels, cells, strict=True):
        if label:
            by_class[label].update(filter(None, [cell]))
    given = {label: found for label, found in by_class.items() if found}
    agreeing = sum(max(found.values()) for found in given.values())
    if not asked_for and agreeing < _NEARLY_NESTED * sum(map(Counter.total, given.values())):
        warn(f"Column {column!r} varies within classes, so it is not taken for their parents.")
        return {}
    with unheard():
        as_labels(cells[labels != ""], kept, 1, f"column {column!r}")
    for label, found in given.items():
        if len(found) > 1:
            named = " and ".join(f"{name!r} ({count})" for name, count in found.most_common(3))
            raise SnpselectError(
                f"column {column!r} puts class {label!r} in {named}. Give each class one parent, "
                f"or add --parent-column {NO_PARENTS}."
            )
    parents = {label: next(iter(given.get(label, [label]))) for label in sorted(by_class)}
    if not Parents.of(list(parents), parents):
        if asked_for and parents:
            notice(
                f"Column {column!r} has one parent in all, or one for each class, so none is used."
            )
        return {}
    if orphans := sorted(by_class.keys() - given.keys()):
        remark(f"With no {column!r}, each of these classes is its own parent: {listing(orphans)}.")
    return parents
