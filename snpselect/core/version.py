"""The release number, and a digest of the installed source."""

import hashlib
from functools import cache
from pathlib import Path

VERSION = "0.2.0"


@cache
def code_digest() -> str:
    """Changes with any source file, so that saved work from other code is never reused."""
    digest = hashlib.sha256()
    package = Path(__file__).parents[1]
    for folder, inner, names in package.walk():
        # Only a wheel has the starter's files.
        inner[:] = sorted({*inner} - {"starter", "__pycache__"})
        for name in sorted(name for name in names if name.endswith(".py")):
            digest.update((folder / name).read_bytes())
    return digest.hexdigest()
