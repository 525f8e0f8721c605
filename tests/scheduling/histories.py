"""Random cohort trees, and random things that happen in them.

Hypothesis picks only a seed. Its own draws favour small and empty values, among which hardly anything is contested.
To see what a failing seed did, read the notes that come with the failure.
"""

from random import Random

from hypothesis import note

from roadstead.scheduling.rules import Rules
from tests.scheduling.oracle import AuditedWorld
from tests.scheduling.world import FAIR, Quota, on, pods

COHORTS = ["root", "left", "right"]
FUNGIBILITIES = [
    {},
    {"whenCanPreempt": "MayStopSearch"},
    {"whenCanBorrow": "TryNextFlavor"},
    {"whenCanBorrow": "TryNextFlavor", "whenCanPreempt": "MayStopSearch"},
    {"whenCanBorrow": "TryNextFlavor", "preference": "PreemptionOverBorrowing"},
]


class History:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.world = AuditedWorld(random.choice([Rules(), FAIR]))
        self.queues = [f"q{number}" for number in range(random.randint(1, 4))]
        self.groups = [(["a", "b", "c"][: random.randint(1, 3)], random.choice([["cpu"], ["cpu"], ["cpu", "pods"]]))]
        if random.random() < 0.3:
            self.groups.append((["x", "y"], ["gpu"]))
        self.slowness = random.choice([0, 0.5, 1])
        self.arrivals = 0
        for flavors, _ in self.groups:
            for name in flavors:
                self.do("flavor", name)
        for name in COHORTS:
            self.set_cohort(name)
        for name in self.queues:
            self.set_queue(name)

    def do(self, verb, *arguments, **options):
        note(f"{verb} {arguments} {options}")
        getattr(self.world, verb)(*arguments, **options)

    def play(self, steps=50):
        """Yields the world after each step."""
        weights = {self.arrive: 20, self.finish: 5, self.release: 4, self.wait: 5, self.change: 5, self.edit: 2}
        for _ in range(steps):
            first, *others = self.random.choices(list(weights), list(weights.values()), k=self.pick([1, 1, 1, 3]))
            note("step")
            with self.world.at_once():
                for event in first, *others:
                    if event != self.wait:
                        event()
            if first == self.wait:
                self.wait()
            yield self.world

    def played(self):
        *_, world = self.play()
        return world

    def pick(self, options):
        return self.random.choice(sorted(options) if isinstance(options, set) else options)

    def chance(self, probability):
        return self.random.random() < probability

    # Settings

    def quotas(self, most, *, has_parent):
        def quota():
            nominal = self.random.randint(0, most)
            borrow = self.random.randint(0, 4) if has_parent and self.chance(0.25) else None
            lend = self.random.randint(0, nominal) if has_parent and self.chance(0.25) else None
            return Quota(nominal, borrow, lend)

        return [
            on(flavor, **{resource: quota() for resource in resources})
            for flavors, resources in self.groups
            for flavor in self.random.sample(flavors, self.pick([len(flavors), self.random.randint(1, len(flavors))]))
        ]

    def set_cohort(self, name):
        parent = self.pick([None, *COHORTS[: COHORTS.index(name)] * 4])
        if self.arrivals and self.chance(0.15):
            parent = self.pick(COHORTS)  # may close a cycle
        quotas = self.quotas(3, has_parent=parent) if self.chance(0.5) else ()
        self.do("cohort", name, *quotas, parent=parent, fairSharing=self.weight())

    def weight(self):
        return {"weight": self.pick([0, "500m", 1, 1, 1, 3])}

    def set_queue(self, name):
        cohort = self.pick([None, *COHORTS * 4])
        reclaim = self.pick(["Never", "LowerPriority", "Any", "Any"])
        borrowing = {"policy": "LowerPriority", "maxPriorityThreshold": self.pick([None, None, 0, 1])}
        self.do(
            "queue",
            name,
            *self.quotas(6, has_parent=cohort),
            cohort=cohort,
            strict=self.chance(0.25),
            within=self.pick(["Never", "LowerPriority", "LowerOrNewerEqualPriority"]),
            reclaim=reclaim,
            borrowing=borrowing if reclaim != "Never" and self.chance(0.5) else None,
            fairSharing=self.weight(),
            flavorFungibility=self.pick(FUNGIBILITIES),
            stopPolicy="Hold" if self.chance(0.05) else "None",
        )

    # Events

    def edit(self):
        flavor, cohort, queue = self.pick(self.groups[0][0]), self.pick(COHORTS), self.pick(self.queues)
        if flavor not in self.world.flavors:
            self.do("flavor", flavor)
        elif self.chance(0.15):
            self.do(*self.pick([("delete_flavor", flavor), ("delete_cohort", cohort), ("delete_queue", queue)]))
        elif self.chance(0.1):
            self.do("restart")
        elif self.chance(0.4):
            self.set_cohort(cohort)
        else:
            self.set_queue(queue)

    def arrive(self):
        pod_sets = []
        for number in range(self.pick([1, 1, 1, 2, 3])):
            count = self.pick([0, 1, 1, 1, 1, 2, 2, 3, 4])
            at_least = self.random.randint(1, count) if count and not number and self.chance(0.3) else None
            requests = {"cpu": self.pick([0, "500m", 1, 1, 1, 2, 3])}
            if self.chance(0.5 if len(self.groups) > 1 else 0.02):
                requests["gpu"] = self.pick([0, 1, 1, 2])
            pod_sets.append(pods(count, name=f"set{number}", at_least=at_least, **requests))
        self.arrivals += 1
        options = {"priority": self.random.randint(0, 3), "slow": self.chance(self.slowness)}
        self.do("submit", f"workload-{self.arrivals}", self.pick(self.queues), *pod_sets, **options)

    def finish(self):
        if names := self.pick([self.world.running, set(self.world.jobs)]):
            self.do("finish", self.pick(names))

    def release(self):
        if self.world.stopping:
            self.do("release", self.pick(self.world.stopping))

    def wait(self):
        self.do("wait", self.pick([0.1, 0.6, 3, 3]))

    def change(self):
        """A Workload changes. Preemptors are the likeliest to, since most is in motion around them."""
        preemptors = {preemptor for victim, preemptor, _ in self.world.evictions if victim in self.world.stopping}
        if not (names := self.pick([preemptors & self.world.waiting, None]) or set(self.world.jobs)):
            return
        name = self.pick(names)
        workload = self.world.jobs[name].workload
        if name in self.world.waiting and self.chance(0.2):
            self.do("move", name, self.pick(self.queues))
        elif self.chance(0.5):
            self.do("reprioritize", name, self.random.randint(0, 3))
        else:
            done = {each.name: each.count for each in workload.status.reclaimable_pods}
            counts = {
                each.name: self.random.randint(done.get(each.name, 0), each.count) for each in workload.spec.pod_sets
            }
            self.do("reclaim", name, **counts)
