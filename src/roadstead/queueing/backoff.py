"""The pause before a Workload is tried again."""

_LONGEST = 2**31 - 1  # what the API's fields can hold


def backoff_seconds(retry: int, base: int, cap: int) -> int:
    """`base` before the first retry, and twice as long before each further one. A `cap` of 0 is no cap."""
    return max(0, min(base << min(retry - 1, 31), cap or _LONGEST))
