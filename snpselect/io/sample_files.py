"""Labels and groups files: finding their columns, and joining them to samples by ID."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from snpselect.core.arrays import Texts, texts
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, counted, listing, notice, suggestion
from snpselect.core.sample_columns import batch_columns, dependence_columns, filled_down
from snpselect.io.files import plain_suffix, reading
from snpselect.io.request import small_text
from snpselect.io.tables.column_names import (
    CLASS_NAMES,
    LABEL_NAMES,
    SAMPLE_NAMES,
    column_key,
    column_keys,
    find_column,
)
from snpselect.io.tables.sheet import PREVIEW_LINES, lacks_first_name, read_rows

_USUAL = {
    "label": (LABEL_NAMES, CLASS_NAMES),
    "group": (("group", "groups"), ("family", "litter", "patient", "cluster")),
}


_BESIDE_LABELS = ("parent", "repunit", "mixture")


class _Joined(NamedTuple):
    """A file's rows under its header, each with the ID that it goes by."""

    header: list[str] | None
    rows: list[list[str]]
    ids: list[str]
    id_columns: tuple[int, ...]
    # The dataset's samples, spelled as the file spells them.
    samples: dict[str, None]


@dataclass(frozen=True)
class SampleFile:
    """A labels or groups file, as rows of cells."""

    path: Path
    rows: list[list[str]]

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> SampleFile:
        with reading(path):
            text = small_text(path, encoding)
            is_cls = plain_suffix(path) == ".cls"
            rows = [line.split() for _, line in text.numbered()] if is_cls else read_rows(text)
        if not rows:
            raise SnpselectError(f"{path} is empty.")
        return cls(path, rows)

    @property
    def cells(self) -> set[str]:
        """Among which are the sample IDs."""
        if plain_suffix(self.path) == ".cls":
            return set()
        cells = list({cell for row in self.rows for cell in row})
        headings = {"", "id", "name", *SAMPLE_NAMES, *CLASS_NAMES}
        return {
            cell for cell, key in zip(cells, column_keys(cells), strict=True) if key not in headings
        }

    def column_for(
        self, dataset: Dataset, role: str, wanted: str | None, id_name: str | None
    ) -> tuple[str | None, Texts]:
        """The column's name, if it has one, and each sample's label or group, or else nothing."""
        if plain_suffix(self.path) == ".cls":
            return None, self._classes_by_position(dataset)
        table = self._joined(dataset, wanted, id_name)
        column = self._find_values(table.rows, table.header, table.id_columns, role, wanted)
        values = self._by_sample(table.ids, [row[column] for row in table.rows])
        if extra := [name for name in values if name not in table.samples]:
            notice(
                f"{self.path}: {counted(len(extra), 'ID')} not in {dataset.name} "
                f"({listing(extra)})."
            )
        heading = table.header[column] if table.header else None
        return heading, texts(values.get(name, "") for name in table.samples)

    def other_columns(
        self, dataset: Dataset, label_name: str | None, id_name: str | None
    ) -> dict[str, Texts]:
        """Its named columns, for each sample. The labels' own is never a patient or the like."""
        if plain_suffix(self.path) == ".cls":
            return {}
        table = self._joined(dataset, label_name, id_name)
        header = table.header or []
        labels = self._find_values(table.rows, table.header, table.id_columns, "label", label_name)
        named = {name: at for at, name in enumerate(header) if name and at not in table.id_columns}
        ties = dependence_columns(name for name in named if named[name] != labels)
        found = {}
        for name, at in named.items():
            cells = [row[at] for row in table.rows]
            if name in ties:
                values = self._by_sample(table.ids, filled_down(cells))
            elif dependence_columns([name]) or find_column([name], LABEL_NAMES) is not None:
                continue
            else:
                values = dict(zip(table.ids, cells, strict=True))
            found[name] = texts(values.get(sample, "") for sample in table.samples)
        return found

    def _joined(self, dataset: Dataset, wanted: str | None, id_name: str | None) -> _Joined:
        width = max(map(len, self.rows))
        rows = [row + [""] * (width - len(row)) for row in self.rows]
        ids, id_columns, samples = self._find_ids(rows, dataset, id_name)
        start, header = self._find_header(rows, [name in samples for name in ids], wanted)
        headed = header and width > 2 and id_columns == (0,)
        if headed and lacks_first_name(self.rows[start - 1], self.rows[start:]):
            header = ["", *rows[start - 1][:-1]]
        return _Joined(header, rows[start:], ids[start:], id_columns, samples)

    def _by_sample(self, ids: list[str], cells: list[str]) -> dict[str, str]:
        values: dict[str, str] = {}
        for name, cell in zip(ids, cells, strict=True):
            if name and cell and values.setdefault(name, cell) != cell:
                raise SnpselectError(
                    f"{self.path}: sample {name!r} is both {values[name]!r} and {cell!r}. "
                    "Keep one row."
                )
        return values

    def _find_ids(
        self, rows: list[list[str]], dataset: Dataset, id_name: str | None
    ) -> tuple[list[str], tuple[int, ...], dict[str, None]]:
        """The column, or PLINK's pair of columns, that names the most samples."""
        width = len(rows[0])
        named = [
            find_column(row, filter(None, [id_name, *SAMPLE_NAMES, "id"]))
            for row in rows[:PREVIEW_LINES]
        ]
        preferred = next((at for at in named if at is not None), None)
        options: list[tuple[tuple[int, ...], Sequence[str]]] = [
            ((at,), dataset.samples.tolist()) for at in range(width)
        ]
        if width > 2:
            options.append(((0, 1), dataset.samples.tolist()))
            if {"family", "individual"} <= dataset.columns.keys():
                options.append(
                    (
                        (0, 1),
                        (dataset.columns["family"] + "_" + dataset.columns["individual"]).tolist(),
                    )
                )

        def ids_in(columns: tuple[int, ...]) -> list[str]:
            return ["_".join(row[at] for at in columns) for row in rows]

        def merit(option: tuple[tuple[int, ...], Sequence[str]]) -> tuple[bool, int, int]:
            hits = len(set(ids_in(option[0])) & set(option[1]))
            by_name = preferred in option[0] and hits > 0
            return by_name, hits, len(option[0])

        best = max(options, key=merit)
        by_name, hits, _ = merit(best)
        # Where a column is named for the IDs, row numbers or a few chance matches don't stand in.
        doubtful = 2 * hits < len(best[1]) or _counts_rows(ids_in(best[0]))
        if not hits or (preferred is not None and not by_name and doubtful):
            theirs = [row[preferred or 0] for row in rows[1:] or rows]
            raise SnpselectError(
                f"{self.path}: no sample ID matches {dataset.name}. It has {listing(theirs, 3)}; "
                f"the data has {listing(dataset.samples, 3)}. Use the same IDs in both."
            )
        return ids_in(best[0]), best[0], dict.fromkeys(best[1])

    @staticmethod
    def _find_header(
        rows: list[list[str]], matched: list[bool], wanted: str | None
    ) -> tuple[int, list[str] | None]:
        """Where the samples' rows start, and the header above them if there is one."""
        above = rows[: matched.index(True)]
        for names in ([wanted] if wanted else [], (*SAMPLE_NAMES, *CLASS_NAMES, "id")):
            for at, row in enumerate(above):
                if sum(map(bool, row)) > 1 and find_column(row, names) is not None:
                    return at + 1, row
        filled = sum(map(bool, rows[len(above)]))
        at = next(
            (
                at
                for at, row in enumerate(above)
                if sum(map(bool, row)) >= filled - 1 and any(row[1:])
            ),
            -1,
        )
        # A header shares no cell with the rows below it.
        if at >= 0 and not any(
            cell and cell == other
            for row in rows[at + 1 :]
            for cell, other in zip(rows[at], row, strict=True)
        ):
            return at + 1, rows[at]
        return max(at, 0), None

    def _find_values(
        self,
        rows: list[list[str]],
        header: list[str] | None,
        id_columns: tuple[int, ...],
        role: str,
        wanted: str | None,
    ) -> int:
        others = [
            at
            for at in range(len(rows[0]))
            if at not in id_columns and any(row[at] for row in rows)
        ]
        if wanted:
            column = find_column(header or [], [wanted])
            if column is None and wanted.isdecimal() and 0 < int(wanted) <= len(rows[0]):
                return int(wanted) - 1
            if column is None:
                raise SnpselectError(
                    f"{self.path} has no column {wanted!r}. "
                    f"{suggestion(wanted, filter(None, header or []))}"
                )
            return column
        first_choice, second_choices = _USUAL[role]
        column = find_column(header or [], first_choice)
        if header and column is not None and column not in id_columns:
            if column not in others:
                raise SnpselectError(f"{self.path}: column {header[column]!r} is empty.")
            return column
        if len(others) == 1:
            return others[0]
        if header and role == "label":
            tied = dependence_columns(header[at] for at in others)
            tied += [name for name in header if column_key(name) in _BESIDE_LABELS]
            # A site or a cohort may be the class itself, if nothing else is.
            if len(others) > len(tied) + 1:
                tied += batch_columns(header)
            if len(rest := [at for at in others if header[at] not in tied]) == 1:
                return rest[0]
        if not header and (others == [0, 2] or (others == [1, 2] and rows[0][0] == rows[0][1])):
            return 2  # PLINK's cluster file: family, individual, cluster.
        likely = [
            at for at in others if header and find_column([header[at]], second_choices) is not None
        ]
        if len(likely) == 1 and header:
            notice(
                f"{self.path}: "
                f"{role}s are from column {header[likely[0]]!r} (choose with --{role}-column)."
            )
            return likely[0]
        if not others:
            raise SnpselectError(
                f"{self.path} has sample IDs but no {role}s. Add a column of them."
            )
        choices = listing((header[at] if header else at + 1 for at in others), 20)
        raise SnpselectError(
            f"{self.path}: "
            f"which column holds the {role}s? Name one of {choices} with --{role}-column."
        )

    def _classes_by_position(self, dataset: Dataset) -> Texts:
        """CLS has no IDs. Its third line gives names, or indices into the names on its second."""
        if (
            len(self.rows) < 3
            or not self.rows[1][0].startswith("#")
            or not self.rows[0][0].isdecimal()
        ):
            raise SnpselectError(
                f"{self.path} is not a categorical CLS file: "
                "it needs sizes, '# names' and classes, a line each."
            )
        names = " ".join(self.rows[1])[1:].split()
        codes = [code for row in self.rows[2:] for code in row]
        if len(codes) != len(dataset.samples):
            raise SnpselectError(
                f"{self.path} has {len(codes)} labels, and {dataset.name} has "
                f"{len(dataset.samples)} samples."
            )
        if set(codes) <= set(names):
            return texts(codes)
        indices = [str(index) for index in range(len(names))]
        order = list(dict.fromkeys(codes))
        if set(codes) <= set(indices):
            if order != indices[: len(order)]:
                raise SnpselectError(
                    f"{self.path} is ambiguous: line 3 doesn't bring in the classes as 0, 1 and so "
                    "on. GenePattern would name them by number, and GSEA by order of appearance. "
                    "Write the classes' names there, in place of the numbers."
                )
            order = indices
        if len(order) != len(names):
            raise SnpselectError(f"{self.path} names {len(names)} classes and uses {len(order)}.")
        return texts(names[order.index(code)] for code in codes)


def _counts_rows(cells: list[str]) -> bool:
    """Whether the whole numbers among these cells go up by one."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    return {after - before for before, after in pairwise(numbers)} == {1}
