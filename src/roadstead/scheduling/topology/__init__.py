"""Placing pods on nodes, close together where they ask for it."""
