"""What the commands that make no selection return."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Concatenate, cast

import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.messages import Caveat, collecting


@dataclass(frozen=True, eq=False)
class Result:
    """A main table, its companions (saved as NAME.KEY.csv), and plain facts about them."""

    kind: str
    table: pa.Table
    extras: dict[str, pa.Table] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
    caveats: tuple[Caveat, ...] = ()

    def rows(self, extra: str | None = None, **wanted: object) -> list[dict[str, Any]]:
        """The rows, of the main table or a companion, that have these values."""
        table = self.table if extra is None else self.extras[extra]
        return [row for row in table.to_pylist() if all(row[k] == v for k, v in wanted.items())]


def with_caveats[**Arguments, Made](
    analysis: Callable[Concatenate[Dataset, Arguments], Made],
) -> Callable[Concatenate[Dataset, Arguments], Made]:
    """Store the data's caveats, and all that the analysis raises, in what it returns."""

    @wraps(analysis)
    def analysed(dataset: Dataset, /, *rest: Arguments.args, **named: Arguments.kwargs) -> Made:
        with collecting(dataset.caveats) as caveats:
            made: Any = analysis(dataset, *rest, **named)
        return cast(Made, replace(made, caveats=caveats.ordered()))

    return analysed


def table_of(rows: list[dict[str, Any]]) -> pa.Table:
    """A column that is empty throughout is one of undefined numbers."""
    table = pa.Table.from_pylist(rows)
    fields = (
        each.with_type(pa.float64()) if each.type == pa.null() else each for each in table.schema
    )
    return table.cast(pa.schema(fields))
