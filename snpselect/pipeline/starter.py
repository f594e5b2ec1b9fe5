"""`init`: the sample data, configs and examples that ship with the package."""

import shutil
from pathlib import Path

from snpselect.formats.files import check_outputs, writing
from snpselect.messages import SnpselectError

_FOLDERS = ("configs", "sample_data", "examples")


def copy_starter(folder: Path) -> list[Path]:
    package = Path(__file__).parents[1]
    # A wheel carries them inside the package; a checkout has them beside it.
    root = package / "starter" if (package / "starter").is_dir() else package.parent
    copies = {
        folder / name / path.name: path
        for name in _FOLDERS
        for path in sorted((root / name).iterdir())
        if path.is_file()
    }
    for target, source in copies.items():
        if target.is_file() and target.read_bytes() != source.read_bytes():
            raise SnpselectError(f"{target} is there already, and differs. Choose another folder.")
    check_outputs(copies, [])
    with writing() as outputs:
        for target, source in copies.items():
            shutil.copyfile(source, outputs.draft(target))
    return list(copies)
