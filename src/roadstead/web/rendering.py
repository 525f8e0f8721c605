"""Fills the templates. All that they are given is escaped."""

from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import quote

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from roadstead.api.duration import roughly
from roadstead.api.model import Json
from roadstead.api.quantity import Quantity, QuantityError, is_bytes, parse_quantity
from roadstead.web.scene import Scene


def render(template: str, scene: Scene, request: web.Request, content: Json) -> str:
    def here(**changes: object) -> str:
        """This page with other parameters."""
        query = {name: str(value) for name, value in (dict(request.query) | changes).items() if value}
        return str(request.rel_url.with_query(query))

    frame = {"scene": scene, "query": request.query, "here": here}
    return _TEMPLATES.get_template(f"{template}.html").render(frame | content)


def resource_name(resource: str) -> str:
    return {"cpu": "CPU", "memory": "Memory", "nvidia.com/gpu": "GPU"}.get(resource, resource)


def by_weight(resource: str) -> tuple[int, str]:
    """A key that puts first what users care most about."""
    return 0 if "/" in resource else 1 if resource == "cpu" else 2, resource


def amount(quantity: Quantity, resource: str) -> str:
    try:
        value = float(parse_quantity(quantity))
    except QuantityError:
        return str(quantity)
    unit = ""
    for larger in ("KiB", "MiB", "GiB", "TiB", "PiB") if is_bytes(resource) else ():
        value, unit = (value / 1024, f" {larger}") if value >= 1024 else (value, unit)
    return f"{value:,.{1 if unit else 3}f}".rstrip("0").rstrip(".") + unit


def _size(resources: Mapping[str, str]) -> str:
    names = sorted(resources, key=by_weight)
    words = (amount(resources[each], each) + f" {resource_name(each)}" * (each != "memory") for each in names)
    return " \N{MIDDLE DOT} ".join(words)


def _relative(time: datetime) -> str:
    seconds = (time - datetime.now(UTC)).total_seconds()
    seconds = seconds if abs(seconds) < 120 else round(seconds / 60) * 60
    return "now" if abs(seconds) < 2 else f"in {roughly(seconds)}" if seconds > 0 else f"{roughly(-seconds)} ago"


def _job_url(namespace: str, job: str) -> str:
    kind, _, name = job.partition("/")
    return "/".join(("/jobs", *(quote(each, safe="") for each in (namespace, kind.lower(), name))))


_TEMPLATES = Environment(
    loader=PackageLoader("roadstead.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["job_url"] = _job_url
_TEMPLATES.filters |= {
    "amount": amount,
    "resource": resource_name,
    "size": _size,
    "relative": _relative,
    "roughly": roughly,
    "count": "{:,}".format,
    "percent": "{:.2%}".format,
    "weightiest_first": lambda quotas: sorted(quotas, key=lambda each: by_weight(each.resource)),
}
