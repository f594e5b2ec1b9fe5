"""A table's loci with a third allele or lone alleles, and the mistakes that look like them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Bools, Ints
from snpselect.core.markers import COMPLEMENT
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.io.many_alleles import Locus

# With fewer calls, two columns may share no allele by chance.
_FEWEST_CALLS = 10
# So many calls of a kind are not absent by chance.
_SURELY_SEEN = 8
_COMMON_COPIES = 5
_MOSTLY_IN_ORDER = 0.9
_PARENTS_ALLELES = 4
_FEWEST_WITH_A_CODE = 2


class OddLoci(NamedTuple):
    rows: Ints
    # Loci × samples × 2: places among the symbols, or -1. A lone allele is the first.
    pairs: Array
    symbols: Sequence[str]

    def of_markers(self, kept: Ints) -> OddLoci:
        present = np.isin(self.rows, kept)
        return OddLoci(np.searchsorted(kept, self.rows[present]), self.pairs[present], self.symbols)

    def of_samples(self, kept: Ints) -> OddLoci:
        return self._replace(pairs=self.pairs[:, kept])

    def _ranks(self) -> Ints:
        return np.argsort(
            sorted(range(len(self.symbols)), key=lambda at: _by_size(self.symbols[at]))
        )

    def loci(self) -> list[Locus]:
        """The commonest allele is `ref`. The others are in order of size, or of spelling."""
        ranks = self._ranks()
        loci = []
        for row, pairs in zip(self.rows.tolist(), self.pairs, strict=True):
            codes, counts = np.unique(pairs[pairs >= 0], return_counts=True)
            copies = dict(zip(codes.tolist(), counts.tolist(), strict=True))
            order = sorted(copies, key=ranks.item)
            commonest = max(order, key=copies.__getitem__, default=None)
            order.sort(key=lambda code: code != commonest)
            loci.append(Locus.of(row, pairs, self.symbols, order))
        return loci

    def unsound(self, path: Path, names: pa.ChunkedArray) -> Bools:
        """By marker of the file: those to leave out, with a warning. Most of them is an error."""
        faults: dict[str, list[int]] = {}
        whole = [pairs[pairs[:, 1] >= 0] for pairs in self.pairs]
        ranks = self._ranks()
        in_order = sum(_in_order(ranks[calls]) for calls in whole) > _MOSTLY_IN_ORDER * len(whole)
        for row, calls in zip(self.rows.tolist(), whole, strict=True):
            if fault := _fault(calls, self.symbols, in_order):
                faults.setdefault(fault, []).append(row)
        unsound = np.zeros(len(names), bool)
        for rows in faults.values():
            unsound[rows] = True
        for fault, rows in sorted(faults.items(), key=lambda each: -len(each[1])):
            examples = listing(names.take(rows[:6]).to_pylist())
            message = f"{path}: {len(rows):,} of {len(names):,} loci ({examples}) {fault}"
            if unsound.mean() > 0.5:
                raise SnpselectError(f"{message}. Correct the file, or say how it is laid out.")
            warn(f"{message}, and are left out.")
        _require_no_missing_code(path, whole, self.symbols)
        return unsound


def _by_size(symbol: str) -> tuple[float, str]:
    return float(symbol) if symbol[:1].isdigit() else 0, symbol


def _in_order(calls: Ints) -> bool:
    """The heterozygote of the first two alleles was held as a dosage, and may have been turned."""
    first, second = calls[calls[:, 0] > calls[:, 1]].T
    return bool((first == first[:1]).all() and (second == second[:1]).all())


def _fault(calls: Ints, symbols: Sequence[str], in_order: bool) -> str | None:
    """`calls` are called samples × 2. `in_order` says that the file puts the smaller first."""
    codes, places = np.unique(calls, return_inverse=True)
    if len(codes) < 3:
        return None
    places = places.reshape(-1, 2)
    alleles = [symbols[code] for code in codes]
    if set(alleles) <= COMPLEMENT.keys() and _on_two_strands(alleles, places):
        return "are given on one strand in some samples, and on the other in the rest"
    by_column = np.array([np.bincount(column, minlength=len(codes)) for column in places.T])
    one_sided = by_column.min(axis=0) == 0
    # Two alleles that keep to one place never meet, though common ones should.
    copies = (by_column * (one_sided & (by_column >= _COMMON_COPIES))).sum(axis=1)
    meetings = (copies**2).sum() / (4 * len(calls))
    apart = one_sided.all() and len(calls) >= _FEWEST_CALLS
    if in_order:
        # Sibs' alleles then keep to their places too.
        misplaced = apart and len(codes) > _PARENTS_ALLELES
    else:
        misplaced = apart or meetings > _SURELY_SEEN
    if misplaced:
        return "have other alleles in their first place than in their second, as no locus does"
    return None


def _on_two_strands(alleles: list[str], places: Ints) -> bool:
    """As A/G beside T/C, with no call that joins the two, in files that were merged."""
    joined = {frozenset(alleles[place] for place in pair) for pair in np.unique(places, axis=0)}
    sides = (({"A", "G"}, {"T", "C"}), ({"A", "C"}, {"T", "G"}))
    return any(all(call <= one or call <= other for call in joined) for one, other in sides)


def _require_no_missing_code(path: Path, whole: list[Ints], symbols: Sequence[str]) -> None:
    """Nines that come only in pairs, at several loci, are no allele."""
    for code in (at for at, symbol in enumerate(symbols) if re.fullmatch("9+", symbol)):
        copies = [(calls == code).sum(axis=1) for calls in whole]
        loci = sum(bool(each.any()) for each in copies)
        doubled = sum(int((each == 2).sum()) for each in copies)
        alone = sum(int((each == 1).sum()) for each in copies)
        if loci >= _FEWEST_WITH_A_CODE and doubled > _SURELY_SEEN * alone + _FEWEST_WITH_A_CODE:
            raise SnpselectError(
                f"{path}: allele {symbols[code]} is nearly always doubled, at {loci:,} loci, so it "
                f"seems to mean no call. Add --missing {symbols[code]}, or rename that allele."
            )
