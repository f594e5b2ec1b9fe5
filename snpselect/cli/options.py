"""Flags made from settings models, and shown in sections."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from snpselect.settings.base import Settings
from snpselect.settings.steps import MARKER_LIST_FIELDS

FILE = click.Path(path_type=Path, readable=False)
_METAVARS = {int: "N", float: "X", str: "TEXT"}


class Flag(click.Option):
    def __init__(self, *names: str, section: str = "Files", **details: Any) -> None:
        super().__init__(names, **details)
        self.section = section


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "section", "Running")].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _types_in(argument)


def flags_of(model: type[Settings], section: str) -> list[click.Parameter]:
    """No flag has a default or a check of its own: both are the model's."""
    flags: list[click.Parameter] = []
    # A model's own fields come before those that it inherits.
    names = dict.fromkeys(
        name
        for base in model.__mro__
        if issubclass(base, Settings)
        for name in inspect.get_annotations(base)
        if name in model.model_fields
    )
    for name in names:
        field, flag = model.model_fields[name], "--" + name.replace("_", "-")
        types, default, details = list(_types_in(field.annotation)), field.default, dict[str, Any]()
        choices = [
            choice for each in types if get_origin(each) is Literal for choice in get_args(each)
        ]
        shown = (
            ",".join(default)
            if isinstance(default, tuple)
            else ""
            if default is None or field.is_required()
            else str(default)
        )
        if bool in types:
            flag, shown = f"{flag}/--no-{flag[2:]}", "on" if default else ""
            flag = "-q,--quiet" if name == "quiet" else flag
            details = {"is_flag": True}
        elif Path in types or name in MARKER_LIST_FIELDS:
            details = {"type": FILE, "metavar": "FILE"}
        else:
            metavar = "|".join(choices) or next(
                _METAVARS[each] for each in types if each in (int, float, str)
            )
            several = any(get_origin(each) is tuple for each in types)
            details = {
                "metavar": metavar + ",..." * several,
                "multiple": several,
                "shell_complete": _completer(choices),
            }
        text = (
            (field.description or "").removesuffix(".") + f" [default: {shown}]" * bool(shown) + "."
        )
        flags.append(
            Flag(*flag.split(","), name, section=section, help=text, default=None, **details)
        )
    return flags


def _completer(choices: list[str]) -> Any:
    return lambda context, parameter, typed: [
        choice for choice in choices if choice.startswith(typed)
    ]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed. One that is repeated adds to its list."""
    typed = {name: value for name, value in values.items() if value not in (None, ())}
    return {
        name: ",".join(value) if isinstance(value, tuple) else value
        for name, value in typed.items()
    }
