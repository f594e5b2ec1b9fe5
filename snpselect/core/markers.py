"""The table of marker annotations, with a unique key for each marker."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from snpselect.core.arrays import Array, Bools, Ints
from snpselect.core.messages import counted, listing, notice

# `marker` is the key, and dosages count `alt`. With more alleles, `alt` lists them with commas.
# `ploidy` is kept only if some locus is haploid, and `name` only if some key differs from it.
ANNOTATIONS = {
    "marker": pa.string(),
    "chromosome": pa.string(),
    "position": pa.int64(),
    "ref": pa.string(),
    "alt": pa.string(),
    "ploidy": pa.int64(),
    "name": pa.string(),
}
COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
# As `plain_chromosome` spells them. Numbers don't count: a goat's 23 is an autosome.
SEX_CHROMOSOMES = ("X", "Y", "Z", "W", "XY", "PAR1", "PAR2", "MT", "M", "MITO")
UNPLACED = ("", "0", ".", "UN", "NA")
_SYNONYMS = {"M": "MT", "MITO": "MT", "MITOCHONDRION": "MT"}
_NO_NAME = ("", ".")
_VERSIONED = r"^(ENS[A-Z]*\d+)\.\d+$"


def marker_table(names: Any, **annotations: Any) -> pa.Table:
    """Annotate markers, giving a key to those whose name is absent or repeated."""
    given = {"marker": names, **annotations}
    table = pa.table(
        {
            column: pa.array(given[column], kind)
            if isinstance(given[column], list)
            else given[column]
            for column, kind in ANNOTATIONS.items()
            if given.get(column) is not None
        }
    ).combine_chunks()
    names = table["marker"]
    if _all_distinct(names) and not pc.any(pc.is_in(names, pa.array(_NO_NAME))).as_py():
        return table
    keys = _unique_keys(table)
    changed = names.filter(pc.not_equal(keys, names))
    notice(
        f"{counted(len(changed), 'marker')} with no name or a repeated one got a key of their own "
        f"({listing(pc.unique(changed)[:6].to_pylist())}). The 'name' column keeps the original."
    )
    return table.set_column(0, "marker", keys).append_column("name", names)


def _all_distinct(names: Any) -> bool:
    return len(pc.unique(names)) == len(names)


def _unique_keys(table: pa.Table) -> pa.StringArray:
    """Tell namesakes apart by position, then by alleles, and last by their order."""

    def words(name: str, absent: str) -> pa.StringArray:
        column = (
            table[name] if name in table.column_names else pa.chunked_array([pa.nulls(len(table))])
        )
        return column.combine_chunks().cast(pa.string()).fill_null(absent)

    def joined(*parts: Any) -> pa.StringArray:
        return pc.binary_join_element_wise(*parts, "")

    names = words("marker", "")
    unnamed = numbers(pc.is_in(names, pa.array(_NO_NAME)))
    positions = words("position", "0")
    placed = numbers(pc.not_equal(positions, "0"))
    chromosomes, codes = chromosome_codes(pa.chunked_array([words("chromosome", "")]))
    places = joined(pa.array(chromosomes, pa.string()).take(codes), ":", positions)
    keys = pc.if_else(unnamed, pc.if_else(placed, places, "unnamed"), names)
    if not (repeated := _repeated(keys)).any():
        return keys
    keys = pc.if_else(repeated & placed & ~unnamed, joined(keys, "@", places), keys)
    sides = words("ref", "."), words("alt", ".")
    alleles = joined(pc.min_element_wise(*sides), "/", pc.max_element_wise(*sides))
    return _numbered(pc.if_else(_repeated(keys) & placed, joined(keys, ":", alleles), keys))


def _repeated(keys: pa.StringArray) -> Bools:
    codes = numbers(keys.dictionary_encode().indices)
    return np.asarray(np.bincount(codes)[codes] > 1)


def _numbered(keys: pa.StringArray) -> pa.StringArray:
    """The second of one key ends in #2, unless that is taken."""
    repeated = _repeated(keys)
    taken = set(keys.filter(pc.match_substring(keys, "#")).to_pylist())
    last_number = defaultdict[str, int](int)
    numbered = []
    for key in keys.filter(repeated).to_pylist():
        last_number[key] += 1
        while last_number[key] > 1 and f"{key}#{last_number[key]}" in taken:
            last_number[key] += 1
        numbered.append(f"{key}#{last_number[key]}" if last_number[key] > 1 else key)
    return pc.replace_with_mask(keys, repeated, pa.array(numbered, pa.string()))


def column_or_none(table: pa.Table, name: str) -> list[Any]:
    return table[name].to_pylist() if name in table.column_names else [None] * len(table)


def allele_lists(table: pa.Table) -> list[list[str | None]]:
    """By marker: `ref`, then each `alt`. One that is not known is None."""
    sides = zip(column_or_none(table, "ref"), column_or_none(table, "alt"), strict=True)
    return [[ref, *(alt.split(",") if alt else [None])] for ref, alt in sides]


def allele_numbers(table: pa.Table) -> Ints:
    """By marker: how many alleles it lists, or two if it lists none."""
    if "alt" not in table.column_names:
        return np.full(len(table), 2)
    return numbers(pc.count_substring(table["alt"], ",").fill_null(0)).astype(int) + 2


def haploid(table: pa.Table) -> Bools:
    if "ploidy" not in table.column_names:
        return np.zeros(len(table), bool)
    return numbers(pc.equal(table["ploidy"], 1).fill_null(False))


def with_annotations(table: pa.Table, **columns: Any) -> pa.Table:
    """With these added or replaced, in the usual order."""
    columns = dict(zip(table.column_names, table.columns, strict=True)) | columns
    return pa.table({name: columns[name] for name in ANNOTATIONS if name in columns})


def plain_chromosome(name: str | None) -> str:
    """`chr7` and `7` are one chromosome."""
    return (name or "").upper().removeprefix("CHR")


def chromosome_key(name: str | None) -> str:
    """For matching a genome's or an index's names: `chr01` is `1`, and `chrM` is `MT`."""
    plain = plain_chromosome(name)
    return str(int(plain)) if plain.isdecimal() else _SYNONYMS.get(plain, plain)


def chromosome_codes(column: pa.ChunkedArray) -> tuple[list[str], Ints]:
    """The plain name of each spelling in it, and each row's place among those."""
    encoded = column.fill_null("").combine_chunks().dictionary_encode()
    return list(map(plain_chromosome, encoded.dictionary.to_pylist())), numbers(encoded.indices)


def positions_in(table: pa.Table, keys: Sequence[str] | Any) -> Ints:
    """The row of each key, or -1."""
    wanted = pa.array(keys, pa.string()) if isinstance(keys, Sequence) else keys
    if len(wanted) * 8 > len(table):
        rows = pc.index_in(wanted, value_set=table["marker"])
    else:
        # Hashing the few keys is much quicker than hashing the whole table.
        present = pc.indices_nonzero(pc.is_in(table["marker"], value_set=wanted))
        rows = present.take(pc.index_in(wanted, value_set=table["marker"].take(present)))
    return numbers(pc.fill_null(rows.cast(pa.int64()), -1))


def unversioned(name: str) -> str:
    """An Ensembl ID's version changes with the release, and its gene doesn't."""
    return re.sub(_VERSIONED, r"\1", name) if name.startswith("ENS") else name


def aliases(keys: Any) -> tuple[pa.StringArray, Ints]:
    """The names by which markers go in other files, and whose each is. A VCF's ID may be a list."""
    column = keys.combine_chunks() if isinstance(keys, pa.ChunkedArray) else keys
    lists = pc.split_pattern(column, ";")
    names = lists.flatten()
    if pc.any(pc.starts_with(names, "ENS")).as_py():
        names = pc.replace_substring_regex(names, _VERSIONED, r"\1")
    return names, numbers(pc.list_parent_indices(lists))


def positions_by_alias(table: pa.Table, keys: Any) -> Ints:
    """As `positions_in`, but a key that is absent may match by an alias that one row has."""
    rows = positions_in(table, keys).copy()
    absent = np.flatnonzero(rows < 0)
    if not len(absent):
        return rows
    wanted, askers = aliases(keys.take(absent))
    names, owners = aliases(table["marker"])
    wanted, names = pc.utf8_upper(wanted), pc.utf8_upper(names)
    present = numbers(pc.is_in(names, wanted)) & ~np.isin(owners, rows)
    found = defaultdict(set)
    for name, owner in zip(names.filter(present).to_pylist(), owners[present], strict=True):
        found[name].add(owner)
    for name, asker in zip(wanted.to_pylist(), absent[askers], strict=True):
        if len(found[name]) == 1 and rows[asker] < 0:
            rows[asker] = found[name].pop()
    if matched := int((rows[absent] >= 0).sum()):
        notice(
            f"{counted(matched, 'marker')} matched in another case, without a version, or by one "
            "of several IDs."
        )
    return rows


def strand_ambiguous(table: pa.Table) -> Bools:
    """A/T and C/G SNPs, which read the same on both strands."""
    pairs = pc.binary_join_element_wise(table["ref"], table["alt"], "/")
    return numbers(pc.is_in(pairs, pa.array([f"{a}/{b}" for a, b in COMPLEMENT.items()])))


def numbers(column: Any) -> Array:
    return np.asarray(column.to_numpy(zero_copy_only=False))


def digest_keys(keys: Any) -> str:
    column = keys.combine_chunks() if isinstance(keys, pa.ChunkedArray) else keys
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(column)], column), "\n")[0]
    return xxhash.xxh3_128_hexdigest(joined.as_buffer())


def digest_table(table: pa.Table) -> str:
    columns = (pc.fill_null(column.cast(pa.string()), "") for column in table.columns)
    return xxhash.xxh3_128_hexdigest(
        repr([table.column_names, *map(digest_keys, columns)]).encode()
    )
