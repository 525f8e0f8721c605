"""The kinds of `kueue.x-k8s.io`."""
