"""Sizes past which input is refused. docs/inputs.md states them."""

from snpselect.core.messages import SnpselectError

MAX_SAMPLES = 200_000
MAX_MARKERS = 20_000_000
MAX_CLASSES = 500
# At one locus.
MAX_ALLELES = 1000
MAX_MATRIX_BYTES = 16 * 2**30
MAX_LINE_CHARACTERS = 2**28
# A list, a labels file or a pipe, once it is unpacked.
MAX_SMALL_FILE_BYTES = 2**28
# A samples × samples matrix of this many takes 1.6 GB.
MAX_PAIRWISE_SAMPLES = 20_000
# Values that a search, a network or a logistic model holds as floats: 1 GiB.
MAX_DENSE_VALUES = 2**28
MAX_PEARSON_MARKERS = 200_000


def check_limit(count: int, limit: int, what: str, fix: str) -> None:
    if count > limit:
        raise SnpselectError(f"{count:,} {what}: the limit is {limit:,}. {fix}")


def check_small_file(size: int, path: object) -> None:
    if size > MAX_SMALL_FILE_BYTES:
        raise SnpselectError(
            f"{path} holds over {MAX_SMALL_FILE_BYTES:,} bytes, which is the limit for a list, a "
            "table of labels or a pipe. Is it the right file?"
        )


def check_shape(markers: int, samples: int, held_bytes: int = 0) -> None:
    """Readers call this as soon as they know a size, and again as it grows."""
    check_limit(samples, MAX_SAMPLES, "samples", "Keep a reference set of them.")
    check_limit(markers, MAX_MARKERS, "markers", "Thin them, or split the file by chromosome.")
    check_limit(
        held_bytes, MAX_MATRIX_BYTES, "bytes in memory", "Use PLINK .bed, or split the file."
    )
