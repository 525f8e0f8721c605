"""A container: its namespaces, its file system, and the processes in it."""
