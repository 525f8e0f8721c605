"""AppWrapper: any number of objects that are queued, started, watched and retried as one."""
