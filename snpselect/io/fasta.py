"""A genome's sequences, one at a time, under the names that data files give its chromosomes."""

import re
from collections.abc import Iterator, Set
from pathlib import Path

from snpselect.core.markers import chromosome_key
from snpselect.core.messages import SnpselectError, listing
from snpselect.io.files import reading

# NCBI names a chromosome only in its description. Its scaffolds' descriptions go on otherwise.
_DESCRIBED = re.compile(r"\b(?:chromosome:? |(?=mitochondrion))(\w+)(?:,|$)")
_NOT_WHOLE = re.compile(r"scaffold|unlocalized|unplaced|contig|patch|alternate", re.IGNORECASE)
_NAMES_SHOWN = 6


def sequences(path: Path, wanted: Set[str]) -> Iterator[tuple[str, str, str]]:
    """For each of the `wanted` keys that is there: the key, the file's own name, and the bases.

    The file is read straight through, so it may be gzipped, and needs no index.
    """
    import pyfastx

    left = set(wanted)
    names: list[str] = []
    with reading(path):
        path.open("rb").close()
        try:
            for name, bases, about in pyfastx.Fastx(str(path), format="fasta", comment=True):
                names = [*names, name][:_NAMES_SHOWN]
                for key in _keys(name, about or "") & left:
                    left.remove(key)
                    yield key, name, bases
                if not left:
                    return
        except UnicodeDecodeError, RuntimeError:
            names = []
    if not names:
        raise SnpselectError(f"{path} is not a FASTA file, plain or gzipped.")
    if left == wanted:
        raise SnpselectError(
            f"{path} has none of the markers' chromosomes ({listing(sorted(wanted))}). Its "
            f"sequences are {listing(names)}."
        )


def _keys(name: str, about: str) -> set[str]:
    described = None if _NOT_WHOLE.search(about) else _DESCRIBED.search(about)
    return {chromosome_key(each) for each in (name, *(described.groups() if described else ()))}
