"""The kinds of value that a config holds, and their checks."""

import re
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from jaxbayes.core.errors import suggestion


class Section(BaseModel):
    """A mapping with fixed keys."""

    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, known)}")
        return values


def listed(value: Any) -> Any:
    """One value stands for a list of one."""
    return value if isinstance(value, list) else [value]


def of_one_type(levels: list[Any]) -> list[Any]:
    """One factor's levels: all floats, if there is a float among numbers."""
    kinds = {type(level) for level in levels}
    for level in levels:
        if isinstance(level, str) and re.fullmatch(r"[-+\d.]+([,;\s]+[-+\d.]+)+", level):
            raise ValueError(
                f"{level!r} is text; put several levels in square brackets, such as [0.5, 20], "
                "and write decimals with a point"
            )
    if len(kinds) > 1 and kinds != {int, float}:
        raise ValueError(f"{levels} mixes numbers, words or booleans; use one kind")
    return [float(level) for level in levels] if float in kinds else levels


def _level(value: Any) -> Any:
    if not isinstance(value, bool | int | float | str) or value != value:
        raise ValueError("must be a number, a word, or true or false")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise ValueError("is too large for a whole number; write it with a decimal point")
    return value


def _distinct(levels: list[Any]) -> list[Any]:
    if len(set(levels)) < len(levels):
        raise ValueError(f"{levels} repeats a level; list each once")
    return levels


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _printed(value: Any) -> str:
    try:
        if isinstance(value, str) and Decimal(value).is_finite():
            return value
    except InvalidOperation:
        pass
    raise ValueError('must be a number in quotes, such as "0.940", which keeps its rounding')


_SCALAR = {"type": ["boolean", "number", "string"]}

Level = Annotated[bool | int | float | str, PlainValidator(_level), WithJsonSchema(_SCALAR)]
Levels = Annotated[
    list[Level],
    Field(min_length=1),
    BeforeValidator(listed),
    AfterValidator(of_one_type),
    AfterValidator(_distinct),
    WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR, "minItems": 1}]}),
]
Count = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_whole)]
Printed = Annotated[str, PlainValidator(_printed), WithJsonSchema({"type": "string"})]
StandardError = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(gt=0, lt=1)]
