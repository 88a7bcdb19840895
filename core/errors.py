"""The failures and cautions that users are meant to read."""

import warnings


class UnshadeError(Exception):
    """Bad input or a missing requirement. The message is one line and says what to do."""


class UnshadeWarning(UserWarning):
    """The work went on, but the result may be poor."""


def warn(message: str) -> None:
    warnings.warn(message, UnshadeWarning, stacklevel=3)


def explain(error: BaseException) -> str:
    """One line for a terminal, a panel or a report."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, ModuleNotFoundError):
        text = f"this needs the Python package {error.name}, which is not installed"
    elif isinstance(error, MemoryError):
        text = "out of memory: try fewer or smaller images"
    elif isinstance(error, UnshadeError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.splitlines())
