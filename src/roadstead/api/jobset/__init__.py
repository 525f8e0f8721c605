"""JobSet, of the group jobset.x-k8s.io."""
