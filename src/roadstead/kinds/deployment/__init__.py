"""apps/v1 Deployments."""
