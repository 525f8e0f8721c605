"""The order in which the bids of one round are served."""

from collections.abc import Iterator
from dataclasses import dataclass

from roadstead.scheduling.assignment import Assignment
from roadstead.scheduling.queue import Queue
from roadstead.scheduling.quota import Node
from roadstead.scheduling.shares import Share, share_of
from roadstead.scheduling.waitlist import Rank, Waiter


@dataclass(eq=False, slots=True)
class Bid:
    queue: Queue
    waiter: Waiter
    assignment: Assignment
    rank: Rank  # beside the bids of other queues


def classical_order(bids: list[Bid]) -> Iterator[Bid]:
    return iter(sorted(bids, key=lambda bid: (bid.assignment.borrowing_level, bid.rank)))


def fair_order(bids: list[Bid]) -> Iterator[Bid]:
    """Each is the winner of a tournament up the cohort tree, held after the one before it has been served."""
    if len(bids) < 2:
        yield from bids
        return
    tournament = _Tournament(bids)
    for _ in bids:
        yield (winner := tournament.winner())
        tournament.served(winner)


class _Tournament:
    def __init__(self, bids: list[Bid]) -> None:
        self._bids: dict[Node, list[Bid]] = {}
        for bid in sorted(bids, key=lambda each: each.rank):
            self._bids.setdefault(bid.queue, []).append(bid)
        self._roots = list(dict.fromkeys(bid.queue.root() for bid in bids))
        # Serving a bid changes the usage along a few paths only, so what is known of all other nodes stands.
        self._entries: dict[Node, tuple[tuple[bool, Share, Rank], Bid] | None] = {}

    def winner(self) -> Bid:
        return min(filter(None, map(self._entry, self._roots)), key=lambda entry: entry[0])[1]

    def served(self, bid: Bid) -> None:
        self._bids[bid.queue].remove(bid)
        for queue in {bid.queue, *(victim.holder.queue for victim in bid.assignment.victims)}:
            for node in queue.path():
                self._entries.pop(node, None)

    def _entry(self, node: Node) -> tuple[tuple[bool, Share, Rank], Bid] | None:
        """The best bid under `node`, and how it stands beside those of the node's siblings."""
        if node not in self._entries:
            if node.children:
                best = min(filter(None, map(self._entry, node.children)), key=lambda entry: entry[0], default=None)
                bid = best[1] if best else None
            else:
                bid = next(iter(self._bids.get(node, ())), None)
            self._entries[node] = (_standing(node, bid), bid) if bid else None
        return self._entries[node]


def _standing(node: Node, bid: Bid) -> tuple[bool, Share, Rank]:
    usage = bid.assignment.usage
    with bid.queue.charged(usage):
        borrows = node.parent is not None and node.borrows(pool for pool, amount in usage.items() if amount)
        return borrows, share_of(node), bid.rank
