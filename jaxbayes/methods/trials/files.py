"""Reading what a trial keeps on the disk."""

import os
from pathlib import Path

import pydantic

from jaxbayes.core.errors import InputError


def read_json[Stored: pydantic.BaseModel](
    kind: type[Stored], path: str | os.PathLike[str], what: str
) -> Stored:
    """The checked contents of a file."""
    try:
        return kind.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (pydantic.ValidationError, UnicodeError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, pydantic.ValidationError) else error
        raise InputError(f"{path} is not {what}, or is damaged ({cause}).") from None
