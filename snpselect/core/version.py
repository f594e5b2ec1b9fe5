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
    for path in sorted(package.rglob("*.py")):
        if not path.is_relative_to(package / "starter"):  # Sample files, which only a wheel has.
            digest.update(path.read_bytes())
    return digest.hexdigest()
