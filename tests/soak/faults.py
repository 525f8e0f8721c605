"""The faults. Each returns once it is known to have reached the operator, and the operator admits again."""

import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager

from roadstead.kube.informer import MAX_PAUSE
from tests.soak.judge import NAMESPACE
from tests.soak.rig import Failure
from tests.support.cluster import run_to_completion

WRITES = "POST|PATCH|PUT|DELETE"
SHARE = 0.1
"""Of the requests, for each of the four ways in which `spoil_requests` does so."""
CALM = MAX_PAUSE + 1
"""Seconds: the longest that a replica pauses before it watches again, with its jitter."""


class Faults:
    def __init__(self, rig, load, seed):
        self.tally = Counter()
        self.failovers = defaultdict(list)
        """By cause: the seconds from the signal to an admission by the successor."""
        self.fatal = self.kill_leader, self.freeze_leader, self.terminate_leader, self.restart_api_server
        """Those that a replica need not survive."""
        self.passing = self.compact_etcd, self.expire_token, self.spoil_requests
        self._rig, self._load, self._proxy, self._random = rig, load, rig.proxy, random.Random(seed)

    def rounds(self, faults, seconds):
        """Each of the `faults` once, and then more for as long as `seconds` last."""
        deadline, first = time.monotonic() + seconds, True
        while first or time.monotonic() < deadline:
            for fault in self._random.sample(faults, len(faults)):
                if first or time.monotonic() < deadline:
                    print(time.strftime("%H:%M:%S"), fault.__name__, flush=True)
                    fault()
                    self.tally[fault.__name__.replace("_", " ")] += 1
            first = False

    def wear_off(self):
        """After a restart of the API server every watch lists anew, which on a busy machine can itself cost a Lease."""

        def calm():
            now = time.monotonic()
            lately = self._proxy.requests(when=lambda each: each.arrived > now - CALM)
            return not any(each.expired or (each.status is None and each.arrived < now - 1) for each in lately)

        self._rig.until("the watches to be back, and answers to be prompt", calm)

    def kill_leader(self):
        self._depose(signal.SIGKILL)

    def terminate_leader(self):
        leader = self._depose(signal.SIGTERM)
        if status := self._exit_status(leader):
            raise Failure(f"After SIGTERM, the leader ended with status {status}.")

    def freeze_leader(self):
        """It wakes up among its successor's admissions, with plans that are long out of date."""
        leader = self._depose(signal.SIGSTOP)
        leader.process.send_signal(signal.SIGCONT)
        if not self._exit_status(leader):
            raise Failure("A leader that had lost its Lease ended as if all were well.")

    def restart_api_server(self):
        leader, _ = self._rig.settled()
        with self._in_the_dark():
            run_to_completion(self._rig.plane.restart_api_server())
        # On a busy machine the restart can outlast the Lease, and a new leader keeps no watch that could expire.
        self._relisted("/workloads", unless=lambda: leader.process.poll() is not None)
        self._load.probe()

    def compact_etcd(self):
        self._rig.settled()
        with self._in_the_dark("/pods|/jobs$"):
            self._rig.store.compact()
            for path in ("/api/v1/pods", "/apis/batch/v1/jobs"):
                self._await_etcd(path)
        self._relisted("/pods")
        self._load.probe()

    def expire_token(self):
        """The API server remembers for ten seconds that a token was good."""
        began = time.monotonic()

        def refused():
            return self._proxy.requests(when=lambda each: each.status == 401 and each.arrived > began)

        self._rig.token.expire()
        self._rig.until("a 401", refused)
        self._weather(self._random.uniform(0.5, 1.5))
        self._rig.token.renew()
        self._load.probe()
        self.tally["answers 401"] += len(refused())

    def spoil_requests(self):
        dice = random.Random(self._random.random())

        def by_chance(_):
            return dice.random() < SHARE

        rules = {
            "answers 409": self._proxy.answer(409, WRITES, when=by_chance),
            "answers 429": self._proxy.answer(429, when=by_chance, retry_after=1),
            "answers 500": self._proxy.answer(500, when=by_chance),
            "lost answers": self._proxy.lose_answer(WRITES, when=by_chance),
        }
        with ExitStack() as stack:
            for rule in rules.values():
                stack.enter_context(rule)
            self._weather(self._random.uniform(2, 6))
            self._rig.until("each spoilt answer", lambda: all(rule.hits for rule in rules.values()))
        self.tally.update({name: len(rule.hits) for name, rule in rules.items()})
        self._load.probe()

    def _depose(self, number):
        """The signal comes while a write is stored of which the leader has not yet heard."""
        leader, _ = self._rig.settled()
        identity = self._rig.judge.leader
        with self._proxy.hold_answer(WRITES, f"/namespaces/{NAMESPACE}/(?!events)") as held:
            self._rig.until("a write", lambda: any(each.status for each in held.hits))
            sent = time.monotonic()
            leader.process.send_signal(number)
        self._rig.until("the Lease to pass", lambda: self._rig.judge.leader != identity)
        self.failovers[number.name].append(self._load.probe() - sent)
        return leader

    def _exit_status(self, replica):
        self._rig.until("the old leader to end", lambda: replica.process.poll() is not None)
        return replica.process.returncode

    @contextmanager
    def _in_the_dark(self, path="^(?!.*/leases)"):
        """Pods change unseen, and then the watches break, so the operator must take up from a point in the past."""
        self._dusk = time.monotonic()
        with self._pod_change_held_back(path):
            seen = self._rig.store.position
            self._rig.until("the history to move on", lambda: self._rig.store.position > seen + 2)
            yield
            self._proxy.cut_watches(path)

    def _pod_change_held_back(self, path):
        """If the last pod has just ended, none changes until the operator has seen that. So it is let see, at times."""
        for _ in range(20):
            with ExitStack() as stack:
                paused, give_up_at = stack.enter_context(self._proxy.pause_watches(path)), time.monotonic() + 5

                def changed(paused=paused):
                    return any("/pods" in each.path for each in paused.hits)

                self._rig.until("a pod to change", lambda at=give_up_at: changed() or time.monotonic() > at)
                if changed():
                    return stack.pop_all()
            self._weather(1)
        raise Failure("No pod changes, although the operator is let see all that happens.")

    def _await_etcd(self, path):
        """While its stream to the API server is full, etcd 3.4.16 lets a compacted watch skip ahead, with no 410.

        The operator may then take until its next routine list to find out, which is longer than a job is given here.
        A 410 of our own comes through that stream, and so shows that the backlog is gone.
        """
        watch = f"{path}?watch=true&resourceVersion=1&timeoutSeconds=1"
        self._rig.until(f"etcd to catch up on {path}", lambda: b'"code":410' in self._rig.api.raw("GET", watch))

    def _relisted(self, path, unless=lambda: False):
        def expired():
            return self._proxy.requests("WATCH", when=lambda each: each.expired and each.arrived > self._dusk)

        def relisted():
            told = [each.arrived for each in expired() if each.path.endswith(path)]
            return told and self._proxy.requests("GET", f"{path}$", lambda each: each.arrived > told[0])

        self._rig.until(f"a 410 for {path}, and a new list", lambda: relisted() or unless())
        self.tally["answers 410"] += len(expired())

    def _weather(self, seconds):
        end = time.monotonic() + seconds
        self._rig.until("the fault to run its course", lambda: time.monotonic() > end)
