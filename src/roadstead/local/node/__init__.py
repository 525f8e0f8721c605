"""The node on which pods really run. It is one process, in a user namespace of its own; start reading at `main`."""
