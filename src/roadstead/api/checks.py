"""Checks that any kind may need: Kubernetes' rules for names, labels and amounts, and the wording of their errors."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import TypeVar

from msgspec import DecodeError

from roadstead.api.constraints import DNS_LABEL, DNS_SUBDOMAIN
from roadstead.api.meta import FieldError, LabelSelector
from roadstead.api.quantity import Quantity, QuantityError, parse_quantity

T = TypeVar("T")
Errors = Iterator[FieldError]

MAX_ERRORS = 20
MAX_ANNOTATION_BYTES = 256 * 1024

_SHOWN_LENGTH = 100
_LABEL = re.compile(DNS_LABEL)
_SUBDOMAIN = re.compile(DNS_SUBDOMAIN)
_WORD = re.compile("[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_WORD_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"


def newly_wrong(check: Callable[[T], Errors], new: T, old: T | None) -> list[FieldError]:
    """What `check` finds in `new` but not in `old`, up to `MAX_ERRORS`.

    An object that got stored while no webhook was looking can so still be repaired bit by bit, or lose its finalizer.
    """
    errors = list(check(new))
    excused = set(check(old)) if errors and old is not None else set()
    return capped(error for error in errors if error not in excused)


def capped(errors: Iterable[FieldError]) -> list[FieldError]:
    """As many as one refusal tells. The rest are not looked for."""
    return list(islice(errors, MAX_ERRORS))


def first_fault(*checks: Errors, template: str = "spec: a pod template") -> str:
    """What the hooks would have refused in a stored object, had they been asked. Empty if nothing.

    Checks take the shape of templates for granted, which only a hook sees to. If one trips, `template` is blamed.
    """
    try:
        return next((str(error) for errors in checks for error in errors), "")
    except KeyError as error:
        return f"{template} cannot be read: it lacks {error}"
    except (DecodeError, AttributeError, TypeError) as error:
        return f"{template} cannot be read: {error}"


def shown(text: str) -> str:
    """A user's text, quoted and cut to a length that fits in a message."""
    return repr(text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "...")


def entry(path: str, key: str) -> str:
    """The path of one entry of a map."""
    return f"{path}[{shown(key)[1:-1]}]"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message that suggests the choice closest to `word`; empty if none is close."""
    spelling = {choice.lower(): choice for choice in choices}
    closest = get_close_matches(word[:_SHOWN_LENGTH].lower(), spelling, n=1, cutoff=0.7)
    return f"; did you mean {spelling[closest[0]]!r}?" if closest else ""


def is_dns_label(text: str) -> bool:
    return len(text) <= 63 and _LABEL.fullmatch(text) is not None


def check_service_name(name: str, path: str, what: str = "") -> Errors:
    """An RFC 1035 label. `what` introduces a name that is derived from the field, as in `gives its Job the name`."""
    subject = f"{what} {shown(name)}, which" if what else shown(name)
    if len(name) > 63:
        yield FieldError(path, f"{subject} has {len(name)} characters; the limit is 63")
    elif not (is_dns_label(name) and name[0].isalpha()):
        rule = "lower-case letters, digits and '-', starting with a letter and not ending in '-'"
        yield FieldError(path, f"{subject} must consist of {rule}")


def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and _SUBDOMAIN.fullmatch(text) is not None


def check_qualified_name(name: str, path: str) -> Errors:
    """The form of label keys, taint keys and resource names."""
    prefix, slash, word = name.rpartition("/")
    if slash and not is_dns_subdomain(prefix):
        yield FieldError(path, f"in {shown(name)}, what comes before the '/' must be a domain name in lower case")
    elif not _WORD.fullmatch(word):
        yield FieldError(path, f"{shown(name)} is not a valid name; after an optional 'domain/', use {_WORD_RULE}")


def check_label_value(value: str, path: str) -> Errors:
    if value and not _WORD.fullmatch(value):
        yield FieldError(path, f"{shown(value)} is not a valid label value; use {_WORD_RULE}")


def check_labels(labels: Mapping[str, str], path: str) -> Errors:
    for key, value in labels.items():
        yield from check_qualified_name(key, path)
        yield from check_label_value(value, entry(path, key))


def check_annotations(annotations: Mapping[str, str], path: str) -> Errors:
    for key in annotations:
        yield from check_qualified_name(key.lower(), path)  # Unlike a label's, the domain may be in either case.
    size = sum(len(key.encode()) + len(value.encode()) for key, value in annotations.items())
    if size > MAX_ANNOTATION_BYTES:
        yield FieldError(path, f"may take at most {MAX_ANNOTATION_BYTES} bytes in all, not {size}")


def check_selector(selector: LabelSelector, path: str) -> Errors:
    yield from check_labels(selector.match_labels, f"{path}.matchLabels")
    for index, expression in enumerate(selector.match_expressions):
        here = f"{path}.matchExpressions[{index}]"
        yield from check_qualified_name(expression.key, f"{here}.key")
        if expression.operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            problem = f"must be In, NotIn, Exists or DoesNotExist, not {shown(expression.operator)}"
            yield FieldError(f"{here}.operator", problem)
        elif expression.operator in ("In", "NotIn") and not expression.values:
            yield FieldError(f"{here}.values", f"the operator {expression.operator} needs at least one value")
        elif expression.operator in ("Exists", "DoesNotExist") and expression.values:
            yield FieldError(f"{here}.values", f"the operator {expression.operator} takes no values")
        for position, value in enumerate(expression.values):
            yield from check_label_value(value, f"{here}.values[{position}]")


def check_amount(quantity: Quantity, path: str) -> list[FieldError]:
    """Empty if `quantity` can be parsed and is not negative."""
    try:
        return [FieldError(path, f"cannot be negative, but is {quantity}")] if parse_quantity(quantity) < 0 else []
    except QuantityError as error:
        return [FieldError(path, str(error))]
