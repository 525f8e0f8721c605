"""apps/v1 StatefulSets."""
