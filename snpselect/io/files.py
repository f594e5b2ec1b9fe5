"""Opening files to read, and putting outputs in place whole or not at all."""

import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from snpselect.core.atomic import Outputs, drafting
from snpselect.core.limits import check_small_file
from snpselect.core.memory import raise_if_out_of_memory
from snpselect.core.messages import SnpselectError
from snpselect.io.gzipped import IsalError, gunzipped
from snpselect.io.pipes import keeping_pipes, open_file

_PACKED_SUFFIXES = (".gz", ".bgz", ".bz2", ".zst")
_SIGNATURES = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "zstd": rb"\x28\xb5\x2f\xfd"}
_HEAD_BYTES = 2**20
_CHUNK_BYTES = 2**20


def plain_suffix(path: Path) -> str:
    """The suffix that names the format: `.csv` for `A.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _PACKED_SUFFIXES else path).suffix.lower()


@contextmanager
def _memory_errors_unmasked() -> Iterator[None]:
    """A reader that runs out of memory is apt to blame the file."""
    try:
        yield
    except Exception as error:
        raise_if_out_of_memory(error)
        raise


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into one clear error."""
    try:
        with keeping_pipes(), _memory_errors_unmasked():
            yield
    except FileNotFoundError as error:
        raise SnpselectError(f"{error.filename or path}: no such file.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise SnpselectError(f"{error.filename or path}: {error.strerror}.") from None
    except UnicodeError:
        raise SnpselectError(f"{path} is not readable text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error, IsalError, pa.ArrowException) as error:
        raise SnpselectError(
            f"{path} is truncated or damaged ({error}). Copy or export it again."
        ) from None


def _peekable(stream: Any) -> io.BufferedReader:
    """Over a stream that is itself buffered, `peek` waits for a whole head, even from a pipe."""
    return io.BufferedReader(stream, _HEAD_BYTES)


@contextmanager
def unpacked(file: IO[bytes]) -> Iterator[io.BufferedReader]:
    """Its contents, whatever they are compressed with. `peek` shows their head."""
    with _peekable(file) as stream:
        head = stream.peek()
        packing = next((name for name, start in _SIGNATURES.items() if re.match(start, head)), None)
        if packing == "gzip":
            with _peekable(gunzipped(stream)) as contents:
                yield contents
        else:
            yield _peekable(pa.CompressedInputStream(stream, packing)) if packing else stream


def decoded(stream: io.BufferedReader, encoding: str) -> io.TextIOWrapper:
    """Lines end in \\n whatever wrote them. A byte that doesn't decode becomes a surrogate."""
    return io.TextIOWrapper(stream, encoding, errors="surrogateescape")


def encoding_of(stream: io.BufferedReader, legacy: str | None = None) -> str:
    """`legacy` is what a file is taken for that is not Unicode."""
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import iana_name

    head = stream.peek().rstrip(bytes(range(128, 256)))
    # One bad byte must not make a file's sound UTF-8 into something else.
    others = [legacy or "cp1252"] if head.decode(errors="ignore").isascii() else []
    choices = [iana_name(name, strict=False) for name in ("utf_8", "utf_16", *others)]
    fits = from_bytes(head, cp_isolation=choices, threshold=10, preemptive_behaviour=False)
    return min((fit.encoding for fit in fits), key=choices.index, default="utf_8")


def require_small(path: Path) -> None:
    """Refuse an oversized list or labels file before any of it is parsed or held."""
    with open_file(path) as file:
        check_small_file(file.seek(0, os.SEEK_END), path)
        file.seek(0)
        size = 0
        with unpacked(file) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                check_small_file(size, path)


def same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def nearest_folder(output: Path) -> Path:
    """The closest one above it that exists already."""
    return next(parent for parent in output.absolute().parents if parent.exists())


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Before any work: each output can be written, and is neither an input nor another output."""
    taken = [(path, "an input") for path in inputs]
    for output in outputs:
        for other, role in taken:
            if same_file(output, other):
                raise SnpselectError(f"{output} would overwrite {role}. Choose another name.")
        taken.append((output, "another output"))
        if output.exists() and not output.is_file():
            raise SnpselectError(f"{output} is not a plain file. Name a file to write.")
        folder = nearest_folder(output)
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise SnpselectError(f"{output}: can't write in {folder}. Choose another folder.")


@contextmanager
def writing(inputs: Iterable[Path] = ()) -> Iterator[Outputs]:
    """A command's outputs, which replace no input and are safely on the disk."""
    try:
        with drafting() as outputs:
            yield outputs
            check_outputs(outputs.drafts, inputs)
            for draft in outputs.drafts.values():
                with draft.open("rb+") as stream:
                    os.fsync(stream)  # Network file systems may report a full disk only now.
    except OSError as error:
        raise_if_out_of_memory(error)
        name = next(reversed(outputs.drafts), error.filename)
        raise SnpselectError(
            f"{name} could not be written: {error.strerror or error}. Older outputs are untouched."
        ) from None
