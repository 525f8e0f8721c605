# Prometheus rules for one installation of Roadstead, scraped as job="roadstead". See docs/monitoring.md.
groups:
- name: roadstead
  rules:
  - alert: RoadsteadDown
    expr: absent(up{job="roadstead"} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of Roadstead can be scraped.
      description: >-
        If none runs, queued jobs can be neither created nor admitted; running pods go on. Run `roadstead doctor`, and
        read the log of the operator's pods. If they are well, the target's error in Prometheus says why the scrape
        fails: 401 is a bad token, and 403 a missing binding to roadstead-metrics-reader.

  - alert: RoadsteadNoLeader
    expr: absent(roadstead_leader{job="roadstead"} == 1) and on () up{job="roadstead"} == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Roadstead runs, but no replica leads.
      description: >-
        Without a leader no job is admitted. See who holds the Lease, with `kubectl get lease` in the operator's
        namespace. Stop a Kueue that holds it; else read the holder's log, and check that Prometheus can scrape it.

  # A leader that ends while Prometheus is down gets no staleness marker, and would linger for five minutes.
  - alert: RoadsteadMultipleLeaders
    expr: sum(last_over_time(roadstead_leader{job="roadstead"}[2m])) > 1
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} replicas of Roadstead admit jobs at once."
      description: >-
        Each can hand out the same quota. They do not share a Lease: look for a second installation, another
        leaderElection.resourceName, or an operator that runs with --local. Stop all but one, then look in
        `roadstead queues` for quota that is overdrawn.

  # The other kinds lag under load by design.
  - alert: RoadsteadWritesBackingUp
    expr: |
      sum by (instance) (
        roadstead_waiting_writes{job="roadstead", kind=~"release|job|eviction|admission|contested|status"}
      ) > 100
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} urgent writes of Roadstead wait for the API server."
      description: >-
        Jobs start and stop late, and freed quota lies idle. Check the latency of the API server and etcd, whether API
        Priority and Fairness throttles the operator, and slow webhooks on Jobs and pods. Look for "Writing" warnings
        in the log of {{ $labels.instance }}, and for a flood of jobs.

  - alert: RoadsteadClusterQueueInactive
    expr: |
      sum by (cluster_queue) (max by (cluster_queue, status) (kueue_pending_workloads{job="roadstead"})) > 0
      and on (cluster_queue) kueue_cluster_queue_status{job="roadstead", status="active"} == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: ClusterQueue {{ $labels.cluster_queue }} is inactive, and jobs wait in it ({{ $value }}).
      description: >-
        The Active condition in `kubectl describe clusterqueue {{ $labels.cluster_queue }}` names the cause, such as a
        missing ResourceFlavor, an inactive AdmissionCheck or a stopPolicy. Mend that, or silence this alert while the
        queue is held on purpose.

  # Jobs wait for quota or for checks, though none runs in the queue or in its cohort tree. Short jobs can come and go
  # between scrapes, so the count of admissions must stand still too. A series that is new has moved, which increase()
  # would miss.
  - alert: RoadsteadQueueStalled
    expr: |
      sum by (cluster_queue) (max by (cluster_queue, status) (kueue_pending_workloads{job="roadstead"}))
        + max by (cluster_queue) (kueue_reserving_active_workloads{job="roadstead"}) > 0
      and on (cluster_queue) kueue_cluster_queue_status{job="roadstead", status="active"} == 1
      and on (cluster_queue) kueue_admitted_active_workloads{job="roadstead"} == 0
      unless on (cluster_queue) (
        kueue_cluster_queue_info{job="roadstead"} and on (root_cohort) label_replace(
          kueue_cohort_subtree_admitted_active_workloads{job="roadstead"} > 0, "root_cohort", "$1", "cohort", "(.+)"
        )
      )
      unless on (cluster_queue) (
        kueue_admitted_workloads_total{job="roadstead"}
        unless kueue_admitted_workloads_total{job="roadstead"} == kueue_admitted_workloads_total{job="roadstead"} offset 5m
      )
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Jobs wait in ClusterQueue {{ $labels.cluster_queue }} ({{ $value }}), though nothing runs.
      description: >-
        Its quota lies idle. `roadstead jobs -A` says why each job waits, and `roadstead explain` what would start it.
        Look for a job that can never fit, above all at the head of a StrictFIFO queue, for an admission check that
        does not answer, and for a topology without ready nodes.

  # It must last longer than its window, so one large job that preempts many small ones is no storm. Nor is what an
  # administrator stops, or a busy queue that loses a small part of what it admits.
  - alert: RoadsteadEvictionStorm
    expr: |
      sum by (cluster_queue) (increase(
        kueue_evicted_workloads_total{job="roadstead", reason!~"Deactivated|Held|(Cluster|Local)QueueStopped"}[10m]
      )) > 10
      unless
      sum by (cluster_queue) (increase(
        kueue_evicted_workloads_total{job="roadstead", reason!~"Deactivated|Held|(Cluster|Local)QueueStopped"}[10m]
      )) < sum by (cluster_queue) (increase(kueue_admitted_workloads_total{job="roadstead"}[10m])) / 4
    for: 20m
    labels: {severity: warning}
    annotations:
      summary: >-
        ClusterQueue {{ $labels.cluster_queue }} keeps evicting jobs: {{ $value | printf "%.0f" }} in ten minutes.
      description: >-
        Work is being thrown away. The dashboard and the log's "Workload evicted" lines give the reason. For Preempted,
        review the preemptor's priority and the queues' borrowing limits; for PodsReadyTimeout, see why the pods do not
        start; for NodeFailures, the nodes; for AdmissionCheck, the check's controller.

  - alert: RoadsteadEventsDropped
    expr: sum(increase(roadstead_dropped_total{job="roadstead", kind="event"}[30m])) > 0
    labels: {severity: warning}
    annotations:
      summary: Roadstead has dropped about {{ $value | printf "%.0f" }} Events in half an hour.
      description: >-
        Queueing goes on, but `kubectl describe` lacks part of some jobs' history. If roadstead_waiting_writes shows
        100,000 Events, the API server has been too busy for them. Otherwise it refuses them: check the operator's
        right to create Events, and quotas and policies on them. The log has a warning for the first that was dropped.
