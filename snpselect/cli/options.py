"""Flags made from settings models, and shown in sections."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from snpselect.core.settings.base import Settings
from snpselect.core.settings.steps import SELECTION_FIELDS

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
    # A model's own fields come before those that it inherits.
    bases = (base for base in model.__mro__ if issubclass(base, Settings))
    names = dict.fromkeys(name for base in bases for name in inspect.get_annotations(base))
    fields = model.model_fields
    return [_flag(name, fields[name], section) for name in names if name in fields]


def _flag(name: str, field: Any, section: str) -> Flag:
    """A field's `json_schema_extra` may give its `flags`, and any other detail for click."""
    flag = "--" + name.replace("_", "-")
    types = list(_types_in(field.annotation))
    details: dict[str, Any]
    if bool in types:
        flag = f"{flag}/--no-{flag[2:]}"
        details = {"is_flag": True}
    elif Path in types or name in SELECTION_FIELDS:
        details = {"type": FILE, "metavar": "FILE"}
    else:
        details = _value_details(types)
    details |= field.json_schema_extra or {}
    flags = details.pop("flags", flag).split()
    return Flag(*flags, name, section=section, help=_help(field), default=None, **details)


def _value_details(types: list[Any]) -> dict[str, Any]:
    choices = [choice for each in types if get_origin(each) is Literal for choice in get_args(each)]
    metavar = "|".join(choices) or next(
        _METAVARS[each] for each in types if each in (int, float, str)
    )

    def complete(context: object, parameter: object, typed: str) -> list[str]:
        return [choice for choice in choices if choice.startswith(typed)]

    details = {"metavar": metavar, "shell_complete": complete}
    if any(get_origin(each) is tuple for each in types):
        details |= {"metavar": f"{metavar},...", "multiple": True, "callback": _joined}
    return details


def _joined(context: object, parameter: object, values: tuple[str, ...]) -> str | None:
    """A flag that is repeated adds to its list."""
    return ",".join(values) if values else None


def _help(field: Any) -> str:
    text = (field.description or "").removesuffix(".")
    default = field.default
    if field.is_required() or default is None or default is False or default == ():
        return f"{text}."
    shown = (
        "on" if default is True else ",".join(default) if isinstance(default, tuple) else default
    )
    return f"{text} [default: {shown}]."


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed."""
    return {name: value for name, value in values.items() if value not in (None, ())}
