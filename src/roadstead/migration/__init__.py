"""Upgrades from the projects that Roadstead replaces. Each has a package of its own; the rest is shared."""
