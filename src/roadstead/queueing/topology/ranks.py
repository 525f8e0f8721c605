"""Which domain each gated pod goes to."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from itertools import accumulate

from roadstead.api.kueue.layout import Address, Layout
from roadstead.api.kueue.names import INDEX_OFFSET_ANNOTATION
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.pods import Pod


def ranks_of(pods: Iterable[Pod], request: TopologyRequest | None, count: int) -> dict[str, int]:
    """By pod, for those that have one. Indexes can run past `count`, as in a Job that is done in several waves."""
    if request is None or not request.pod_index_label or not count:
        return {}
    groups = max(request.sub_group_count or 1, 1) if request.sub_group_index_label else 1
    ranks = {}
    for pod in pods:
        index = _number(pod.metadata.labels, request.pod_index_label)
        group = _number(pod.metadata.labels, request.sub_group_index_label) if groups > 1 else 0
        first = _number(pod.metadata.annotations, INDEX_OFFSET_ANNOTATION) or 0
        if index is not None and group is not None:
            ranks[pod.key] = (group * (count // groups) + index - first) % count
    return ranks


def _number(marks: Mapping[str, str], key: str) -> int | None:
    text = marks.get(key, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= 63 else None


def seat(
    keys: Iterable[str], ranks: Mapping[str, int], layout: Layout, taken: Counter[Address], closed: Container[Address]
) -> dict[str, Address]:
    """Each pod gets the domain of its rank, or if that is full, the first with room. Those left out must wait."""
    room = Counter(dict(layout.domains)) - taken
    ends = list(accumulate(count for _, count in layout.domains))
    seats, unseated = {}, []
    for key in sorted(keys):
        index = bisect_right(ends, ranks[key]) if key in ranks else len(ends)
        if index < len(ends) and room[address := layout.domains[index][0]]:
            room[address] -= 1
            seats[key] = address
        else:
            unseated.append(key)
    spare = (address for address in room.elements() if address not in closed)
    seats |= zip(unseated, spare, strict=False)
    return {key: address for key, address in seats.items() if address not in closed}
