"""Turns exceptions into Nexa's errors, and back."""

from __future__ import annotations

import builtins

from .results import ToolOutcomeUnknown
from .transport import is_transport_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BLOCK_FILE = "<python!>"


class Abandoned(BaseException):
    """Ends code that cannot go on, past its `except Exception`. Its outcome is unknown."""


def leaves_outcome_unknown(error: BaseException, has_network: bool) -> bool:
    if isinstance(error, (ToolOutcomeUnknown, Abandoned)):
        return True
    if not has_network and isinstance(error, OSError):
        return False
    return is_transport_error(error) and not hasattr(error, "nexa_fields")


def describe(error: BaseException) -> dict[str, Any]:
    """The fields of a portable `$error`."""
    if hasattr(error, "nexa_fields"):
        return dict(error.nexa_fields)
    bases = [base.__name__ for base in type(error).__mro__[1:] if base not in (BaseException, object)]
    try:
        message = str(error)
    except Exception:
        message = ""
    return {"kind": type(error).__name__, "message": message, "also_matches": bases, "value": None}


def revive(fields: dict[str, Any]) -> BaseException:
    base = getattr(builtins, fields["kind"], None)
    if not (isinstance(base, type) and issubclass(base, Exception)):
        base = Exception
    members = {
        "__str__": lambda _: fields["message"],
        "nexa_fields": fields,
        "kind": fields["kind"],
        "message": fields["message"],
    }
    made: Any = type(fields["kind"], (base,), members)
    error: BaseException = made.__new__(made, fields["message"])
    return error


def place_of_mistake(error: BaseException, code: str) -> str:
    """Names the block's line for a slip in its code. Other errors keep their exact message."""
    if "\n" not in code.strip() or hasattr(error, "nexa_fields"):
        return ""
    if not isinstance(error, (NameError, AttributeError, TypeError, LookupError)):
        return ""
    # The outermost frame is this block's. A deeper one may belong to a function of another block.
    step = error.__traceback__
    while step is not None and step.tb_frame.f_code.co_filename != BLOCK_FILE:
        step = step.tb_next
    if step is None:
        return ""
    line = code.split("\n")[step.tb_lineno - 1].strip()
    return "" if line.startswith("raise ") else f" (line {step.tb_lineno} of the block: {line})"
