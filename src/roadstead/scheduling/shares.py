"""Fair sharing's measure: how much a queue or cohort borrows, beside what there is to borrow."""

import math
from typing import NamedTuple

from roadstead.scheduling.quota import Node

_INT64_MAX = 2**63 - 1


class Share(NamedTuple):
    """Ordered: any share with a weight is less than any without, and those compare by what they borrow."""

    weightless: bool
    amount: float
    """The largest borrowed part of any resource, in thousandths, divided by the weight if there is one."""

    @property
    def reported(self) -> int:
        return _INT64_MAX if self.weightless else min(math.ceil(self.amount), _INT64_MAX)


NOTHING = Share(False, 0.0)


def share_of(node: Node) -> Share:
    borrowed: dict[str, int] = {}
    for (_, resource), account in node.accounts.items():
        if account.used > account.total:
            borrowed[resource] = borrowed.get(resource, 0) + account.used - account.total
    if not (borrowed and node.parent):
        return NOTHING
    supply = node.parent.supply()
    part = max((amount * 1000 / supply[each] for each, amount in borrowed.items() if supply.get(each)), default=0)
    if not part:
        return NOTHING
    return Share(False, part / node.weight) if node.weight else Share(True, part)
