"""The arithmetic of quota in a cohort tree.

Every ClusterQueue and cohort is a `Node`, which has one `Account` per pool. The accounts of one pool form a tree of
their own, and the same few rules hold at every level of it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from roadstead.api.kueue.quota import ResourceGroup
from roadstead.api.quantity import to_units
from roadstead.scheduling.demand import Pool, Usage


class Account:
    __slots__ = ("borrowing_limit", "height", "kept", "lending_limit", "parent", "total", "used")

    def __init__(self, parent: Account | None, height: int) -> None:
        self.parent = parent
        self.height = height
        self.total = 0  # the node's own nominal quota, plus what its children lend
        self.kept = 0  # the part of `total` that is never lent
        self.used = 0  # a cohort sees only what its children use beyond what they keep
        self.borrowing_limit: int | None = None
        self.lending_limit: int | None = None

    def charge(self, amount: int) -> None:
        """Add to the usage, or take from it if `amount` is negative."""
        account: Account | None = self
        while account and amount:
            before = account.used
            account.used += amount
            amount = max(account.used, account.kept) - max(before, account.kept)
            account = account.parent

    @property
    def unused_kept(self) -> int:
        return max(0, self.kept - self.used)

    def available(self) -> int:
        """What can be charged now. It is negative while the tree is overdrawn, as after a cut in quota."""
        if self.parent is None:
            return self.total - self.used
        shared = self.parent.available()
        if self.borrowing_limit is not None:
            shared = min(shared, self.total + self.borrowing_limit - max(self.used, self.kept))
        return self.unused_kept + shared

    def has_room(self, amount: int) -> bool:
        return amount <= 0 or amount <= self.available()

    def ceiling(self) -> int:
        """What could be charged if nothing in the tree were used."""
        if self.parent is None:
            return self.total
        most = self.kept + self.parent.ceiling()
        return most if self.borrowing_limit is None else min(most, self.total + self.borrowing_limit)

    def covers(self, amount: int = 0) -> bool:
        """Whether the usage, with `amount` more, needs no borrowing."""
        return self.used + amount <= self.total

    def payer(self, amount: int) -> Account:
        """The lowest account, from this one up, that covers `amount` more; failing that, the root.

        Its height is the *borrowing level*: how far from home the request has to go.
        """
        account = self
        while account.parent and not account.covers(amount):
            amount -= account.unused_kept
            account = account.parent
        return account


class Node:
    def __init__(self, name: str) -> None:
        self.name = name
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.height = 0
        self.weight = 1.0
        self.accounts: dict[Pool, Account] = {}
        self._supply: dict[str, int] | None = None

    def account(self, pool: Pool) -> Account:
        if (account := self.accounts.get(pool)) is None:
            account = self.accounts[pool] = Account(self.parent.account(pool) if self.parent else None, self.height)
        return account

    def path(self) -> Iterator[Node]:
        """This node, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def root(self) -> Node:
        return self.parent.root() if self.parent else self

    def leaves(self) -> Iterator[Node]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def supply(self) -> dict[str, int]:
        """For each resource, over all flavors, the most that a cohort could get for its children."""
        if self._supply is None:
            self._supply = {}
            for pool in list(self.root().accounts):
                self._supply[pool.resource] = self._supply.get(pool.resource, 0) + self.account(pool).ceiling()
        return self._supply

    def endow(self, groups: Iterable[ResourceGroup]) -> None:
        """Take in the node's own quota, and lend to its parent. All its children must have been endowed."""
        for group in groups:
            for flavor in group.flavors:
                for quota in flavor.resources:
                    account = self.account(Pool(flavor.name, quota.name))
                    account.total += max(0, to_units(quota.name, quota.nominal_quota))
                    if quota.borrowing_limit is not None:
                        account.borrowing_limit = max(0, to_units(quota.name, quota.borrowing_limit))
                    if quota.lending_limit is not None:
                        account.lending_limit = max(0, to_units(quota.name, quota.lending_limit))
        for account in self.accounts.values():
            if account.lending_limit is not None:
                account.kept = max(0, account.total - account.lending_limit)
            if account.parent:
                account.parent.total += account.total - account.kept

    def charge(self, usage: Usage, sign: int = 1) -> None:
        for pool, amount in usage.items():
            self.account(pool).charge(sign * amount)

    @contextmanager
    def charged(self, usage: Usage, sign: int = 1) -> Iterator[None]:
        self.charge(usage, sign)
        try:
            yield
        finally:
            self.charge(usage, -sign)

    def has_room(self, usage: Usage) -> bool:
        return all(self.account(pool).has_room(amount) for pool, amount in usage.items())

    def covers(self, usage: Usage) -> bool:
        return all(self.account(pool).covers(amount) for pool, amount in usage.items())

    def borrows(self, pools: Iterable[Pool]) -> bool:
        return not all(self.account(pool).covers() for pool in pools)
