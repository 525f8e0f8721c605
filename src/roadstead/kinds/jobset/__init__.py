"""JobSet: running its Jobs, and queueing them as one."""
