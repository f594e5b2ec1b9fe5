"""The base of every settings model, and the translation of its errors."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from snpselect.core.messages import SnpselectError, suggestion

_DISTANCE = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,12}(?:\.\d{1,6})?) ?([km]?)(?:bp?)?", re.I)


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


def _base_pairs(value: Any) -> Any:
    """`500000`, `500,000`, `500kb` and `0.5 Mb` are one distance."""
    match = _DISTANCE.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        return value
    exact = Decimal(match[1].replace(",", "")) * {"": 1, "k": 1000, "m": 10**6}[match[2].lower()]
    return int(exact) if exact == int(exact) else float(exact)


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Commas = BeforeValidator(_split_commas)
AnyCase = BeforeValidator(_lower)
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
BasePairs = Annotated[
    int, Field(ge=0, le=10**10, json_schema_extra={"metavar": "BP"}), BeforeValidator(_base_pairs)
]
Seed = Annotated[int, Field(ge=0, lt=2**31, description="Seed of every random choice.")]


def key_of(name: object) -> str:
    """The field that a YAML key or a flag stands for."""
    return str(name).strip().lower().replace("-", "_")


class Settings(BaseModel):
    """Each field is a flag, a YAML key, a keyword of the Python API and part of the record."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], place: str = "") -> Self:
        """Validate `values`, naming every fault in one error."""
        try:
            return cls.model_validate({key_of(key): value for key, value in values.items()})
        except ValidationError as error:
            prefix = f"{place}: " if place else ""
            faults = (prefix + cls._explain(fault) for fault in error.errors())
            raise SnpselectError("\n".join(faults)) from None

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        if not fault["loc"]:
            return str(fault["msg"]).removeprefix("Value error, ")
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            return f"unknown key {key!r}. {suggestion(key, cls.model_fields)}"
        if fault["type"] == "missing":
            return f"{key!r} is required."
        return f"{key} is {fault['input']!r}. {fault['msg'].removeprefix('Value error, ')}."

    def given(self) -> dict[str, Any]:
        """The fields that the user set."""
        return self.model_dump(exclude_unset=True)


def settings_of(catalogue: Mapping[str, Any]) -> tuple[type[Settings], ...]:
    """The settings that a catalogue's declarations bring, as bases for a command's."""
    declared = dict.fromkeys(each.settings for each in catalogue.values())
    return tuple(each for each in declared if each is not Settings)
