"""Cells with few distinct words."""

import numpy as np
import pyarrow as pa

_INTEGER_BYTES = (1, 2, 4)


def encoded_words(cells: pa.StringArray) -> pa.DictionaryArray:
    """Calls of one short length are encoded as integers, which is several times quicker."""
    if not len(cells) or cells.null_count:
        return cells.dictionary_encode()
    _, offsets, content = cells.buffers()
    edges = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
    size = int(edges[1] - edges[0])
    if size not in _INTEGER_BYTES or (np.diff(edges) != size).any():
        return cells.dictionary_encode()
    encoded = pa.array(np.frombuffer(content, f"u{size}", len(cells), edges[0])).dictionary_encode()
    words = encoded.dictionary.view(pa.binary(size)).cast(pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices, words, safe=False)
