"""The names in Roadstead's own API."""

GROUP = "roadstead.dev"
VERSION = "v1alpha1"

# Annotations that administrators put on ClusterQueues.
BACKFILL = f"{GROUP}/backfill"
MIN_RUNTIME = f"{GROUP}/min-runtime"
PRIORITY_PER_HOUR = f"{GROUP}/priority-per-hour"
BUDGET = f"{GROUP}/budget"
BUDGET_PERIOD = f"{GROUP}/budget-period"
QUEUE_ANNOTATIONS = BACKFILL, MIN_RUNTIME, PRIORITY_PER_HOUR, BUDGET, BUDGET_PERIOD

# Annotations that users put on jobs. Their Workloads get them too.
EXPECTED_RUNTIME = f"{GROUP}/expected-runtime"
AFTER_SUCCESS = f"{GROUP}/after-success"
AFTER_ANY = f"{GROUP}/after-any"
HOLD = f"{GROUP}/hold"
JOB_ANNOTATIONS = EXPECTED_RUNTIME, AFTER_SUCCESS, AFTER_ANY, HOLD

# On TrainJobs.
FAIL_FAST = f"{GROUP}/fail-fast"

# On Workloads.
MET_DEPENDENCIES = f"{GROUP}/met-dependencies"
