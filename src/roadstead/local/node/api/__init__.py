"""What the API server asks of a node: logs, exec and port forwarding."""
