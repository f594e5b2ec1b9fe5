"""From named options, whether flags or YAML keys, to a job."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from snpselect.catalogue import COMMANDS
from snpselect.core.messages import SnpselectError, suggestion
from snpselect.core.settings.base import Settings, key_of
from snpselect.core.settings.inputs import InputSettings
from snpselect.core.settings.steps import SELECTION_FIELDS
from snpselect.io.files import decoded, encoding_of, reading, require_small, unpacked
from snpselect.io.pipes import folder_of, open_file
from snpselect.runtime.command import Analysis, Options
from snpselect.runtime.job import Job

PATH_KEYS = (
    "data",
    "labels",
    "groups",
    "marker_map",
    "prevalence",
    "fasta",
    "out",
    "tls_ca",
    "tls_cert",
    "tls_key",
    *SELECTION_FIELDS,
)
_NOTHING = ("", "~", "null", "Null", "NULL")


def read_yaml(path: Path) -> Options:
    with reading(path):
        require_small(path)
        with unpacked(open_file(path)) as stream:
            text = decoded(stream, encoding_of(stream)).read().removeprefix("\ufeff")
    return as_options(parse_yaml(text, str(path)), str(path), folder_of(path))


def parse_yaml(text: str, place: str) -> Any:
    """Every scalar stays text until its setting says what it is, so `007` and `NO` survive."""
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="base", pure=True).load(text)
    except (YAMLError, RecursionError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it can't be parsed"
        raise SnpselectError(
            f"{place}{line}: not valid YAML: {problem}. Indent with spaces, and write 'key: value'."
        ) from None


def as_options(mapping: Any, place: str, folder: Path) -> Options:
    """With keys spelled as fields, empty values left out, and paths taken from `folder`."""
    if mapping is None or mapping in _NOTHING:
        return {}
    if not isinstance(mapping, Mapping):
        raise SnpselectError(f"{place}: expected lines of 'key: value'.")
    options = {key_of(key): value for key, value in mapping.items()}
    if len(options) < len(mapping):
        raise SnpselectError(f"{place}: a key is given twice, in two spellings.")
    for key in options.keys() & PATH_KEYS:
        if isinstance(options[key], str) and options[key] not in _NOTHING:
            options[key] = _from_folder(options[key], folder)
        elif key == "data" and isinstance(options[key], list):
            options[key] = [_from_folder(str(name), folder) for name in options[key]]
    return {key: None if value in _NOTHING else value for key, value in options.items()}


def _from_folder(name: str, folder: Path) -> Path:
    """`configs/../data` as `data`, unless a link makes those two different places."""
    path = folder / os.path.expanduser(name)  # noqa: PTH111
    shorter = Path(os.path.normpath(path))
    return shorter if shorter.resolve() == path.resolve() else path


def take(options: Options, keys: Iterable[str]) -> Options:
    """Move these keys out of `options`."""
    return {key: value for key in keys if (value := options.pop(key, None)) is not None}


def make_job(command: Analysis, options: Options, place: str = "", **files: Any) -> Job:
    """`options` holds the command's settings and its data's; `files` the Job's other fields."""
    options = dict(options)
    reading = take(options, InputSettings.model_fields) if command.reads_data else {}
    named = [
        key
        for key in SELECTION_FIELDS
        if key in command.settings.model_fields and isinstance(options.get(key), Path)
    ]
    lists = take(options, named)
    faults = []
    parsed = []
    options = {
        key: value
        for key, value in options.items()
        if value is not None or key not in command.settings.model_fields
    }
    for model, values in ((command.settings, options), (InputSettings, reading)):
        try:
            parsed.append(model.parse(values, place))
        except SnpselectError as error:
            faults.append(str(error))
    if faults:
        raise SnpselectError("\n".join(faults))
    return Job(command, parsed[0], reading=parsed[1], lists=lists, **files)  # type: ignore[arg-type]


def step_config(path: Path, command: str, others: Iterable[type[Settings]]) -> Options:
    """A single command's --config: its settings, plain or under its name, or its step of a run."""
    options = read_yaml(path)
    sections = [options.pop(command)] if command in options else []
    if isinstance(steps := options.get("steps"), list):
        sections = [
            body
            for step in steps
            if isinstance(step, Mapping)
            for name, body in step.items()
            if key_of(name) == command
        ]
        if len(sections) != 1:
            raise SnpselectError(
                f"{path} has {len(sections)} {command} steps, and --config needs exactly one."
            )
    known = {key for model in (COMMANDS[command].settings, *others) for key in model.model_fields}
    if sections:  # What is meant for other commands is passed over.
        shared = {
            "seed",
            "data",
            "out",
            "steps",
            "format",
            "plots",
            "report",
            *COMMANDS,
            *InputSettings.model_fields,
        }
        options = {
            key: value
            for key, value in options.items()
            if key in known - {"format"} or key not in shared
        }
    for section in sections:
        options |= {
            key: value
            for key, value in as_options(section, str(path), folder_of(path)).items()
            if key not in ("name", "from", "output", "model", "data")
        }
    if unknown := [key for key in options if key not in known]:
        raise SnpselectError(
            "\n".join(f"{path}: unknown key {key!r}. {suggestion(key, known)}" for key in unknown)
        )
    return options
