"""LeaderWorkerSets: a StatefulSet of leaders, and under each leader a StatefulSet of workers."""
