"""Jobs on a manager with two workers, from their submission until all have been sent to one and are unsuspended."""

import base64
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass

from bench import objects, subjects
from bench.objects import JOBS, NAMESPACES, Seen
from bench.result import Result
from bench.site import Site, in_parallel, when_all
from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.multikueue import SECRET_KEY, WORKER_CLUSTERS, WORKER_CONFIGS
from roadstead.api.kueue.names import GROUP, MULTIKUEUE
from roadstead.kube.authority import SECRETS
from roadstead.kube.client import ApiError
from roadstead.operator.endpoints import DEFAULT_NAMESPACE

WORKERS = 2


@dataclass(frozen=True)
class Dispatch:
    """Each worker has room for half. They run Roadstead, whatever the manager does."""

    count: int

    async def run(self, site: Site) -> Result:
        async with AsyncExitStack() as stack:
            workers = [await stack.enter_async_context(subjects.roadstead()) for _ in range(WORKERS)]
            for worker in workers:
                worker.name = site.name
                await worker.open()
                await worker.reported(await worker.queue("dispatch", self.count // WORKERS), pending=0, admitted=0)
            queue = await self._connected(site, workers)
            async with site.watching(JOBS) as jobs:
                started = when_all(jobs, self.count, lambda each: not each.spec.suspend)
                start = await site.meter.start()
                await in_parallel(lambda n: site.create(JOBS, objects.job(queue.key, f"job-{n}")), range(self.count))
                await started.wait()
                timed = await site.meter.since(start)
            result = await site.result(self.count, start, timed)
        result.details = {"dispatches a second": self.count / timed.seconds}
        return result

    async def _connected(self, site: Site, workers: list[Site]) -> Seen:
        with suppress(ApiError):  # It may be there.
            await site.client.create(NAMESPACES, {"metadata": {"name": DEFAULT_NAMESPACE}})
        names = [f"{site.name}-{number}" for number in range(len(workers))]
        for name, worker in zip(names, workers, strict=True):
            data = {SECRET_KEY: base64.b64encode(worker.kubeconfig).decode()}
            await site.create(SECRETS, {"metadata": {"name": name, "namespace": DEFAULT_NAMESPACE}, "data": data})
            source = {"clusterSource": {"kubeConfig": {"location": name}}}
            await site.create(WORKER_CLUSTERS, {"metadata": {"name": name}, "spec": source})
        await site.create(WORKER_CONFIGS, {"metadata": {"name": site.name}, "spec": {"clusters": names}})
        parameters = {"apiGroup": GROUP, "kind": WORKER_CONFIGS.kind, "name": site.name}
        async with site.watching(WORKER_CLUSTERS) as clusters:
            await when_all(clusters, len(names), lambda each: each.active).wait()
        spec = {"controllerName": MULTIKUEUE, "parameters": parameters}
        await site.create(ADMISSION_CHECKS, {"metadata": {"name": site.name}, "spec": spec})
        strategy = {"admissionChecks": [{"name": site.name}]}
        queue = await site.queue("dispatch", self.count, admissionChecksStrategy=strategy)
        await site.reported(queue, pending=0, admitted=0)
        return queue
