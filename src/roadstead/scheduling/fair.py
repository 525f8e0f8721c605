"""Preemption under fair sharing: take from whoever has most, as long as that evens the shares out."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from roadstead.api.kueue.configuration import Strategy
from roadstead.scheduling.queue import Holder, Queue, without
from roadstead.scheduling.quota import Node
from roadstead.scheduling.shares import Share, share_of
from roadstead.scheduling.victims import Need, Victim, take_until

_Lines: TypeAlias = dict[Queue, list[Holder]]
"""Each queue's candidates, with the first to go at the end. No list is empty."""


def fair_victims(strategies: Sequence[Strategy], need: Need) -> list[Victim]:
    lines: _Lines = {}
    for queue in need.queue.root().leaves():
        if isinstance(queue, Queue) and (queue is need.queue or queue.borrows(need.contested)):
            lines[queue] = sorted(need.candidates(queue), key=need.order, reverse=True)
    lines = {queue: line for queue, line in lines.items() if line}
    return take_until(need.fits, _Search(need).offers(strategies, lines))


class _Search:
    """Shares are always compared as they would be with the preemptor running."""

    def __init__(self, need: Need) -> None:
        self._need = need
        self._home = list(need.queue.path())

    def offers(self, strategies: Sequence[Strategy], lines: _Lines) -> Iterator[Victim]:
        need = self._need
        owed = all(need.queue.account(pool).covers(need.usage[pool]) for pool in need.contested)
        spared: _Lines = {}
        while queue := self._richest(lines):
            if queue is need.queue or owed:
                yield Victim(_next(lines, queue), "InClusterQueue" if queue is need.queue else "InCohortReclamation")
                continue
            while queue in lines:
                if self._evens_out(strategies[0], holder := _next(lines, queue)):
                    yield Victim(holder, "InCohortFairSharing")
                    break
                spared.setdefault(queue, []).insert(0, holder)
        for strategy in strategies[1:]:
            while queue := self._richest(spared):
                if self._evens_out(strategy, holder := spared.pop(queue)[-1]):
                    yield Victim(holder, "InCohortFairSharing")

    def _richest(self, lines: _Lines) -> Queue | None:
        """The queue that is reached by always going down to the child with the highest share."""
        need = self._need

        def standing(node: Node) -> tuple[Share, bool]:
            return share_of(node), not isinstance(node, Queue)

        def descend(node: Node) -> Queue | None:
            if not (node in self._home or node.borrows(node.accounts)):
                return None
            if isinstance(node, Queue):
                return node
            children = [each for each in node.children if each in branches]
            children.sort(key=lambda each: need.order(lines[each][-1]) if isinstance(each, Queue) else ())
            children.sort(key=standing, reverse=True)
            return next(filter(None, map(descend, children)), None)

        branches = {node for queue in lines for node in queue.path()}
        with need.queue.charged(need.usage):
            return descend(self._home[-1]) if lines else None

    def _evens_out(self, strategy: Strategy, holder: Holder) -> bool:
        """The two are compared where their ways down from the root part."""
        theirs = next(node for node in holder.queue.path() if node.parent in self._home)
        ours = next(node for node in self._home if node.parent is theirs.parent)
        with self._need.queue.charged(self._need.usage):
            claimed = share_of(ours)
            if strategy == "LessThanInitialShare":
                return claimed < share_of(theirs)
            with without([holder]):
                return claimed <= share_of(theirs)


def _next(lines: _Lines, queue: Queue) -> Holder:
    holder = lines[queue].pop()
    if not lines[queue]:
        del lines[queue]
    return holder
