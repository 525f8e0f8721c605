"""Numbers and truth values in labels and annotations, as Kueue's users spell them."""

MAX_INT32 = 2**31 - 1

_TRUTH = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_TRUTH |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)


def read_flag(text: str) -> bool | None:
    """None if it is neither true nor false."""
    return _TRUTH.get(text)


def read_positive(text: str) -> int | None:
    """None unless it is a whole number from 1 to `MAX_INT32`."""
    number = int(text) if text.isascii() and text.isdecimal() and len(text) < 20 else 0
    return number if 0 < number <= MAX_INT32 else None
