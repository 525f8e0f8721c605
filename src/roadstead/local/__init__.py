"""The embedded cluster and its nodes."""
