"""The labels and annotations of a LeaderWorkerSet and of what it makes. Their prefix is not its API group."""

_PREFIX = "leaderworkerset.sigs.k8s.io/"

# Labels
NAME = f"{_PREFIX}name"
GROUP_INDEX = f"{_PREFIX}group-index"
WORKER_INDEX = f"{_PREFIX}worker-index"
GROUP_KEY = f"{_PREFIX}group-key"
SUBGROUP_INDEX = f"{_PREFIX}subgroup-index"
SUBGROUP_KEY = f"{_PREFIX}subgroup-key"
REVISION = f"{_PREFIX}template-revision-hash"

# Annotations that users write
EXCLUSIVE = f"{_PREFIX}exclusive-topology"
SUBGROUP_EXCLUSIVE = f"{_PREFIX}subgroup-exclusive-topology"
RECREATE_AFTER_START = f"{_PREFIX}experimental-recreate-group-after-start"

# Annotations that the controller writes
SIZE = f"{_PREFIX}size"
SUBGROUP_SIZE = f"{_PREFIX}subgroup-size"
SUBGROUP_POLICY = f"{_PREFIX}subgroup-policy-type"
LEADER_NAME = f"{_PREFIX}leader-name"
LEADER_HAS_TPUS = f"{_PREFIX}leader-requests-tpus"
SUBDOMAIN_POLICY = f"{_PREFIX}subdomainPolicy"
REPLICAS = f"{_PREFIX}replicas"
