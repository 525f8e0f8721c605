"""What each metric means, by its name without `kueue_`. One for LocalQueues takes the entry of its plain twin."""

PREFIX = "kueue_"
LOCAL = "local_queue_"


def _waits(count: int) -> tuple[float, ...]:
    return 1, *(2.5 * 2**step for step in range(count - 1))


_SHORT = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_BUCKETS = {
    "admission_attempt_duration_seconds": _SHORT,
    "pod_scheduling_gate_removal_seconds": _SHORT,
    "admission_wait_time_seconds": _waits(16),  # Its twin has the usual ones.
    "workload_creation_latency_seconds": tuple(0.01 * 2**step for step in range(11)),
}

_MEANINGS = {
    "build_info": "Always 1; the labels give Roadstead's version and platform",
    # Gauges
    "pending_workloads": "Workloads that wait: active if they are about to be tried, else inadmissible",
    "reserving_active_workloads": "Unfinished Workloads that hold quota",
    "admitted_active_workloads": "Unfinished Workloads that are admitted",
    "finished_workloads": "Finished Workloads that have not been deleted",
    "admission_cycle_preemption_skips": "Preemptors that others got ahead of in the ClusterQueue's latest round",
    "cluster_queue_status": "1 for the state that the ClusterQueue is in, and 0 for the others",
    "cluster_queue_info": "Always 1; the labels give the ClusterQueue's place among the cohorts",
    "cluster_queue_nominal_quota": "The ClusterQueue's own quota",
    "cluster_queue_borrowing_limit": "The most that the ClusterQueue may borrow",
    "cluster_queue_lending_limit": "The most that the ClusterQueue lends",
    "cluster_queue_resource_reservation": "Quota held in the ClusterQueue",
    "cluster_queue_resource_usage": "Quota held in the ClusterQueue by admitted Workloads",
    "cluster_queue_resource_pending": "What the Workloads that wait in the ClusterQueue ask for",
    "cluster_queue_weighted_share": "The ClusterQueue's fair share in thousandths; NaN if it borrows without a weight",
    "local_queue_status": "1 for the status of the LocalQueue's Active condition, and 0 for the others",
    "local_queue_resource_reservation": "Quota held through the LocalQueue",
    "local_queue_resource_usage": "Quota held through the LocalQueue by admitted Workloads",
    "local_queue_admission_fair_sharing_usage": "The LocalQueue's recent usage, divided by its weight",
    "cohort_info": "Always 1; the labels give the cohort's parent and root",
    "cohort_weighted_share": "The cohort's fair share in thousandths; NaN if it borrows without a weight",
    "cohort_subtree_quota": "The cohort's own quota and all that is lent to it from below",
    "cohort_subtree_resource_reservations": "Quota held in the ClusterQueues under the cohort",
    "cohort_subtree_admitted_active_workloads": "Unfinished Workloads that are admitted under the cohort",
    # Counters
    "multikueue_workloads_dispatched_total": "Copies of Workloads that were made on a worker",
    "multikueue_workloads_admitted_total": "Admissions of Workloads that run on a worker",
    "admission_attempts_total": "Scheduling rounds: a success if any Workload got quota",
    "quota_reserved_workloads_total": "Times that a Workload got quota",
    "admitted_workloads_total": "Times that a Workload was admitted",
    "cohort_subtree_admitted_workloads_total": "Times that a Workload was admitted under the cohort",
    "finished_workloads_total": "Workloads that finished",
    "evicted_workloads_total": "Evictions",
    "evicted_workloads_once_total": "Evictions, counting each Workload once for each reason and cause",
    "preempted_workloads_total": "Workloads that were evicted to make room in the ClusterQueue",
    "replaced_workload_slices_total": "Slices of elastic jobs that gave way to a larger one",
    # Histograms
    "admission_attempt_duration_seconds": "The length of a scheduling round",
    "quota_reserved_wait_time_seconds": "From being made or put back in the queue until getting quota",
    "admission_wait_time_seconds": "From being made or put back in the queue until admission",
    "admission_checks_wait_time_seconds": "From getting quota until admission, where there are checks",
    "ready_wait_time_seconds": "From being made or put back in the queue until the pods were ready",
    "admitted_until_ready_wait_time_seconds": "From admission until the pods were ready",
    "pods_ready_to_evicted_time_seconds": "From the pods being ready until eviction",
    "workload_eviction_latency_seconds": "From eviction until the quota was released",
    "workload_creation_latency_seconds": "From the creation of a job until that of its Workload",
    "pod_scheduling_gate_removal_seconds": "From admission until a pod was let through a scheduling gate",
}


def meaning(name: str) -> str:
    return _MEANINGS.get(name) or _MEANINGS[name.removeprefix(LOCAL)]


def buckets(name: str) -> tuple[float, ...]:
    return _BUCKETS.get(name, _waits(14))
