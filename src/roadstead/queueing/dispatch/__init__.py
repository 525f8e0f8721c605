"""MultiKueue: a manager's Workloads are offered to worker clusters, and each job runs in the first that admits it.

    quota here -> nominated -> admitted there -> chosen -> job made there -> check Ready -> status mirrored
        ^                                                                                     |
        +-- released <- choice cleared <- copies gone, or worker lost <- evicted on either side

Two rules keep a job from running twice. It is made on a worker only once the choice of that worker is stored. The
choice is cleared only once nothing is left there, or the worker has been out of reach for `workerLostTimeout`.

The `Dispatcher` makes all writes to the manager. Each worker has a `Shipper` with a writer of its own.
"""
