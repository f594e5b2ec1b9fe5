"""Arrow's strings, as bytes."""

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array

_INTEGER_BYTES = (1, 2, 4)


def bytes_and_edges(strings: pa.StringArray) -> tuple[Array, Array]:
    """Their bytes, uncopied, and where each string starts and the last one ends."""
    _, offsets, content = strings.buffers()
    edges = np.frombuffer(offsets, np.int32)[strings.offset :][: len(strings) + 1]
    return np.frombuffer(content or b" ", np.uint8), edges


def encoded_words(cells: pa.StringArray) -> pa.DictionaryArray:
    """Calls of one short length are encoded as integers, which is several times quicker."""
    if not len(cells) or cells.null_count:
        return cells.dictionary_encode()
    content, edges = bytes_and_edges(cells)
    size = int(edges[1] - edges[0])
    if size not in _INTEGER_BYTES or (np.diff(edges) != size).any():
        return cells.dictionary_encode()
    encoded = pa.array(content[edges[0] : edges[-1]].view(f"u{size}")).dictionary_encode()
    words = encoded.dictionary.view(pa.binary(size)).cast(pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices, words, safe=False)
