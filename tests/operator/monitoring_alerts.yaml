# For `promtool test rules`. Each case asks for all that fires, so any other alert must stay quiet in it.
rule_files: [../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: nothing is scraped
  interval: 1m
  input_series:
  - {series: 'up{job="other", instance="x"}', values: 1x10}
  promql_expr_test:
  - {expr: &firing 'sum without (alertstate) (ALERTS{alertstate="firing"})', eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="RoadsteadDown", severity="critical"}', value: 1}]

- name: the standby fails, and then the leader
  interval: 1m
  input_series:
  - {series: 'up{job="roadstead", instance="a"}', values: 1x9 0x10}
  - {series: 'up{job="roadstead", instance="b"}', values: 0x20}
  - {series: 'roadstead_leader{job="roadstead", instance="a"}', values: 1x9 stale}
  promql_expr_test:
  - {expr: *firing, eval_time: 14m}
  - expr: *firing
    eval_time: 20m
    exp_samples: [{labels: '{alertname="RoadsteadDown", severity="critical"}', value: 1}]

- name: Kueue holds the Lease
  interval: 1m
  input_series:
  - {series: 'up{job="roadstead", instance="a"}', values: 1x10}
  - {series: 'up{job="roadstead", instance="b"}', values: 1x10}
  - {series: 'roadstead_leader{job="roadstead", instance="a"}', values: 0x10}
  - {series: 'roadstead_leader{job="roadstead", instance="b"}', values: 0x10}
  promql_expr_test:
  - {expr: *firing, eval_time: 4m}
  - expr: *firing
    eval_time: 5m
    exp_samples: [{labels: '{alertname="RoadsteadNoLeader", severity="critical"}', value: 1}]

- name: the lead passes on after a gap, and back with no staleness marker
  interval: 1m
  input_series:
  - {series: 'up{job="roadstead", instance="a"}', values: 1x30}
  - {series: 'up{job="roadstead", instance="b"}', values: 1x30}
  - {series: 'roadstead_leader{job="roadstead", instance="a"}', values: 1x4 stale 0x9 1x14}
  - {series: 'roadstead_leader{job="roadstead", instance="b"}', values: 0x7 1x7}
  promql_expr_test:
  - {expr: &ever 'sum without (alertstate) (max_over_time(ALERTS{alertstate="firing"}[2h]))', eval_time: 30m}

- name: two lead
  interval: 1m
  input_series:
  - {series: 'up{job="roadstead", instance="a"}', values: 1x10}
  - {series: 'roadstead_leader{job="roadstead", instance="a"}', values: 1x10}
  - {series: 'roadstead_leader{job="roadstead", instance="b"}', values: 0x4 1x5}
  promql_expr_test:
  - {expr: *firing, eval_time: 7m}
  - expr: *firing
    eval_time: 8m
    exp_samples: [{labels: '{alertname="RoadsteadMultipleLeaders", severity="critical"}', value: 1}]

- name: a burst of writes drains while the background lags, and later they stay
  interval: 1m
  input_series:
  - &up {series: 'up{job="roadstead", instance="a"}', values: 1x90}
  - &leads {series: 'roadstead_leader{job="roadstead", instance="a"}', values: 1x90}
  - &active {series: 'kueue_cluster_queue_status{job="roadstead", instance="a", cluster_queue="q", status="active"}', values: 1x90}
  - {series: 'roadstead_waiting_writes{job="roadstead", instance="a", kind="admission"}', values: 20000-4000x4 30x14 60x20}
  - {series: 'roadstead_waiting_writes{job="roadstead", instance="a", kind="release"}', values: 0x19 60x20}
  - {series: 'roadstead_waiting_writes{job="roadstead", instance="a", kind="message"}', values: 9000x40}
  - {series: 'roadstead_waiting_writes{job="roadstead", instance="a", kind="event"}', values: 9000x40}
  promql_expr_test:
  - {expr: *ever, eval_time: 29m}
  - expr: *firing
    eval_time: 30m
    exp_samples: [{labels: '{alertname="RoadsteadWritesBackingUp", severity="critical", instance="a"}', value: 1}]

- name: of two inactive queues, one has jobs, and is not called stalled too
  interval: 1m
  input_series:
  - *up
  - *leads
  - {series: 'kueue_cluster_queue_status{job="roadstead", instance="a", cluster_queue="q", status="active"}', values: 0x40}
  - &waiting {series: 'kueue_pending_workloads{job="roadstead", instance="a", cluster_queue="q", status="inadmissible"}', values: 3x90}
  - &unreserved {series: 'kueue_reserving_active_workloads{job="roadstead", instance="a", cluster_queue="q"}', values: 0x90}
  - &idle {series: 'kueue_admitted_active_workloads{job="roadstead", instance="a", cluster_queue="q"}', values: 0x90}
  - {series: 'kueue_cluster_queue_status{job="roadstead", instance="a", cluster_queue="empty", status="active"}', values: 0x40}
  - {series: 'kueue_pending_workloads{job="roadstead", instance="a", cluster_queue="empty", status="inadmissible"}', values: 0x40}
  promql_expr_test:
  - {expr: *ever, eval_time: 14m}
  - expr: *ever
    eval_time: 40m
    exp_samples: [{labels: '{alertname="RoadsteadClusterQueueInactive", severity="warning", cluster_queue="q"}', value: 1}]

- name: a queue that has never admitted stalls, while another cohort is busy
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - *waiting
  - *unreserved
  - *idle
  - {series: 'kueue_cluster_queue_info{job="roadstead", instance="a", cluster_queue="q"}', values: 1x40}
  - {series: 'kueue_cohort_subtree_admitted_active_workloads{job="roadstead", instance="a", cohort="other"}', values: 5x40}
  promql_expr_test:
  - {expr: *ever, eval_time: 29m}
  - expr: *firing
    eval_time: 30m
    exp_samples: &stalled [{labels: '{alertname="RoadsteadQueueStalled", severity="warning", cluster_queue="q"}', value: 1}]

- name: jobs hold quota, and their checks stop answering
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - *idle
  - {series: 'kueue_pending_workloads{job="roadstead", instance="a", cluster_queue="q", status="inadmissible"}', values: 0x40}
  - {series: 'kueue_reserving_active_workloads{job="roadstead", instance="a", cluster_queue="q"}', values: 2x40}
  - {series: 'kueue_admitted_workloads_total{job="roadstead", instance="a", cluster_queue="q"}', values: 7x40}
  promql_expr_test:
  - {expr: *firing, eval_time: 40m, exp_samples: *stalled}

- name: a queue is full, and later empty
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - {series: 'kueue_pending_workloads{job="roadstead", instance="a", cluster_queue="q", status="inadmissible"}', values: 3x44 0x45}
  - {series: 'kueue_reserving_active_workloads{job="roadstead", instance="a", cluster_queue="q"}', values: 1x44 0x45}
  - {series: 'kueue_admitted_active_workloads{job="roadstead", instance="a", cluster_queue="q"}', values: 1x44 0x45}
  promql_expr_test:
  - {expr: *ever, eval_time: 90m}

- name: a queue's quota is lent out, and it is not stalled until the cohort is idle
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - *waiting
  - *unreserved
  - *idle
  - {series: 'kueue_cluster_queue_info{job="roadstead", instance="a", cluster_queue="q", parent_cohort="lab", root_cohort="all"}', values: 1x90}
  - {series: 'kueue_cohort_subtree_admitted_active_workloads{job="roadstead", instance="a", cohort="lab"}', values: 0x90}
  - {series: 'kueue_cohort_subtree_admitted_active_workloads{job="roadstead", instance="a", cohort="all"}', values: 5x44 0x45}
  promql_expr_test:
  - {expr: *ever, eval_time: 74m}
  - {expr: *firing, eval_time: 75m, exp_samples: *stalled}

- name: short jobs run between scrapes, and the first of them makes the counter
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - *waiting
  - *unreserved
  - *idle
  - {series: 'kueue_admitted_workloads_total{job="roadstead", instance="a", cluster_queue="q"}', values: _x20 1x24 2x24 3x20}
  promql_expr_test:
  - {expr: *ever, eval_time: 90m}

- name: evictions go on in one queue; the others have a burst, a trickle, a drain, and far more admissions
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - {series: 'kueue_evicted_workloads_total{job="roadstead", instance="a", cluster_queue="q", reason="Preempted"}', values: 1+1x40}
  - {series: 'kueue_evicted_workloads_total{job="roadstead", instance="a", cluster_queue="q", reason="PodsReadyTimeout"}', values: 1+1x40}
  - {series: 'kueue_admitted_workloads_total{job="roadstead", instance="a", cluster_queue="q"}', values: 9+3x40}
  - {series: 'kueue_evicted_workloads_total{job="roadstead", instance="a", cluster_queue="burst", reason="Preempted"}', values: 1x4 500x35}
  - {series: 'kueue_evicted_workloads_total{job="roadstead", instance="a", cluster_queue="trickle", reason="Preempted"}', values: 1+0.5x40}
  - {series: 'kueue_evicted_workloads_total{job="roadstead", instance="a", cluster_queue="drain", reason="ClusterQueueStopped"}', values: 1+9x40}
  - {series: 'kueue_evicted_workloads_total{job="roadstead", instance="a", cluster_queue="busy", reason="Preempted"}', values: 1+5x40}
  - {series: 'kueue_admitted_workloads_total{job="roadstead", instance="a", cluster_queue="busy"}', values: 1+100x40}
  promql_expr_test:
  - {expr: *ever, eval_time: 20m}
  - expr: *ever
    eval_time: 40m
    exp_samples: [{labels: '{alertname="RoadsteadEvictionStorm", severity="warning", cluster_queue="q"}', value: 1}]

- name: log lines are dropped, then Events, and then the operator restarts
  interval: 1m
  input_series:
  - *up
  - *leads
  - *active
  - {series: 'roadstead_dropped_total{job="roadstead", instance="a", kind="log_line"}', values: 0+9x50}
  - {series: 'roadstead_dropped_total{job="roadstead", instance="a", kind="event"}', values: 0x9 4x19 0x20}
  promql_expr_test:
  - {expr: *ever, eval_time: 9m}
  - expr: *firing
    eval_time: 10m
    exp_samples: [{labels: '{alertname="RoadsteadEventsDropped", severity="warning"}', value: 1}]
  - {expr: *firing, eval_time: 45m}
