"""What is left of each budget, and who has used what this month."""

from datetime import UTC, datetime

from aiohttp import web

from roadstead.api.model import Json
from roadstead.daily.usage import gather_usage
from roadstead.web.paging import Part
from roadstead.web.rendering import by_weight
from roadstead.web.scene import Scene


async def budgets(scene: Scene, request: web.Request) -> Json:
    today = datetime.now(UTC).date()
    usage = await gather_usage(scene.mirror, today.replace(day=1), today, "", scene.namespace)
    most: dict[str, float] = {}
    for each in usage.usage:
        most[each.resource] = max(most.get(each.resource, 0), each.hours)
    rows = sorted(usage.usage, key=lambda each: (by_weight(each.resource), -each.hours))
    return {
        "budgets": Part(usage.budgets, request),
        "since": usage.since,
        "usage": Part(rows, request, "usage"),
        "most": most,
    }
