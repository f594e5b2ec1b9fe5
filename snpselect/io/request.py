"""What a reader is given, and the opening of the lesser files that go with its data."""

import io
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.limits import check_small_file
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.files import require_small, unpacked
from snpselect.io.pipes import open_file
from snpselect.io.tables.lines import Lines, Spans, Text
from snpselect.io.tables.text_file import TextFile
from snpselect.io.typed_files import typed_lines


@dataclass(frozen=True)
class KnownNames:
    """Names from elsewhere, which show which way round a table is and what in it is wanted."""

    # Of the labels file.
    samples: Set[str] = frozenset()
    # Of a model: every key that it knows, and the table of the markers that it calls with.
    markers: Set[str] = frozenset()
    sites: pa.Table | None = None
    # Of a model whose values a table could pass off as another kind's: its kind.
    kind: str | None = None


@dataclass(frozen=True)
class Request:
    path: Path
    # The file's unpacked bytes. It is opened once, so that it may be a pipe.
    stream: io.BufferedReader
    settings: InputSettings = field(default_factory=InputSettings)
    known: KnownNames = field(default_factory=KnownNames)
    # A folder where a reader may keep its genotypes, in place of memory.
    spill: Path | None = None

    @cached_property
    def is_bcf(self) -> bool:
        """To be asked before any text is read."""
        return self.stream.peek().startswith(b"BCF\2")

    @cached_property
    def text(self) -> Text:
        return Text(self.path, typed_lines(self.path) or self._file.lines())

    def rest_in_spans(self) -> Iterator[Spans]:
        """What is left of `text`, for a reader that works on bytes."""
        if typed_lines(self.path):
            return map(Lines.spans, self.text)
        return chain(map(Lines.spans, self.text.read_ahead()), self._file.spans())

    @cached_property
    def _file(self) -> TextFile:
        return TextFile(self.path, self.stream, self.settings.encoding)

    def sibling(self, suffix: str) -> Text:
        return open_text(self.path.with_suffix(suffix), self.settings.encoding)


def open_text(path: Path, legacy: str | None = None) -> Text:
    """`legacy` is its encoding, unless it is Unicode."""
    return Text(path, typed_lines(path) or _lines_of(path, legacy))


def _lines_of(path: Path, legacy: str | None) -> Iterator[Lines]:
    with unpacked(open_file(path)) as stream:
        yield from TextFile(path, stream, None, legacy).lines()


def small_text(path: Path, legacy: str | None = None) -> Text:
    """Of a file that is to be held whole, and so has a limit."""
    require_small(path)
    return open_text(path, legacy).rewritten(lambda blocks: _within_limit(blocks, path))


def _within_limit(blocks: Iterator[Lines], path: Path) -> Iterator[Lines]:
    """A workbook or a Parquet table shows its size only as it is read."""
    size = 0
    for lines in blocks:
        size += pc.sum(pc.binary_length(lines.text)).as_py()
        check_small_file(size, path)
        yield lines
