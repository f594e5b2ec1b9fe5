"""Opening files to read, and putting outputs in place whole or not at all."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from snpselect.core.atomic import Outputs, drafting
from snpselect.core.limits import check_small_file
from snpselect.core.memory import raise_if_out_of_memory
from snpselect.core.messages import SnpselectError
from snpselect.io.pipes import is_pipe, keeping_pipes, open_file

_COMPRESSION = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
# A pipe has no suffix to go by.
_SIGNATURES = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_BYTES = 2**16
_CHUNK_BYTES = 2**20
# Every BGZF block starts like this one, and a whole file ends with it.
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def plain_suffix(path: Path) -> str:
    """The suffix that names the format: `.csv` for `A.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSION else path).suffix.lower()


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
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise SnpselectError(
            f"{path} is truncated or damaged ({error}). Copy or export it again."
        ) from None


def require_whole_bgzf(path: Path) -> None:
    """A BGZF file that is cut between two blocks is still valid gzip."""
    with open_file(path) as stream:
        head = stream.read(16)
        if head[:4] == _BGZF_END[:4] and head[12:14] == b"BC":
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - len(_BGZF_END)))
            if stream.read() != _BGZF_END:
                raise EOFError("its end-of-file block is missing")


def _compression(path: Path) -> str | None:
    if not is_pipe(path):
        return _COMPRESSION.get(path.suffix.lower())
    with open_file(path) as stream:
        head = stream.read(max(map(len, _SIGNATURES)))
    return next((name for start, name in _SIGNATURES.items() if head.startswith(start)), None)


def require_small(path: Path) -> None:
    """Refuse an oversized list or labels file before any of it is parsed or held."""
    with open_file(path) as stream:
        check_small_file(stream.seek(0, os.SEEK_END), path)
    if _compression(path):
        size = 0
        with open_bytes(path) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                check_small_file(size, path)


@keeping_pipes()
def open_bytes(path: Path) -> IO[bytes]:
    compression = _compression(path)
    if compression == "gzip":
        require_whole_bgzf(path)
        # Given a name, gzip also closes the file.
        return gzip.open(open_file(path) if is_pipe(path) else path)  # type: ignore[return-value]
    stream = open_file(path)
    return (
        io.BufferedReader(pa.CompressedInputStream(stream, compression)) if compression else stream
    )


@keeping_pipes()
def open_text(path: Path) -> IO[str]:
    """Lines end in \\n whatever wrote them. A byte-order mark may remain."""
    from charset_normalizer import from_bytes

    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES).rstrip(bytes(range(128, 256)))
    fits = from_bytes(head, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    encoding = min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")
    return io.TextIOWrapper(open_bytes(path), encoding)


def same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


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
        folder = next(parent for parent in output.absolute().parents if parent.exists())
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
