"""AppWrappers: they create their components with the operator's rights, and start over when those are unhealthy."""
