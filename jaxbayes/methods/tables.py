"""Where a method meets a user's table."""

from collections.abc import Iterator
from contextlib import contextmanager

from jaxbayes.core.errors import InputError


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Restate a mistake in a table or a formula as the error that every method raises."""
    from jaxbayes.data import TableError

    try:
        yield
    except TableError as error:
        raise InputError(str(error)) from None
