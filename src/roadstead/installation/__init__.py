"""Putting Roadstead into a cluster, checking on it there, and taking it out again."""
