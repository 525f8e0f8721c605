"""A Ray cluster from the CodeFlare SDK, in the namespace's default queue, and one job on it."""

import time

from codeflare_sdk import Cluster, ClusterConfiguration

size = {
    f"{node}_{resource}_{bound}": amount
    for node in ("head", "worker")
    for resource, amount in (("cpu", 1), ("memory", 3))
    for bound in ("requests", "limits")
}
cluster = Cluster(ClusterConfiguration(name="notebook", namespace="default", num_workers=1, **size))
cluster.apply()
cluster.wait_ready()
print("It is", cluster.status(print_to_console=False)[0].name)

job = cluster.job_client.submit_job(entrypoint="python examples/ray_tasks.py")
while not cluster.job_status(job).is_terminal():
    time.sleep(1)
print(cluster.job_logs(job))
cluster.down()
