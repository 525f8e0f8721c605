"""Keeps pods on the nodes that the scheduler chose for them."""
