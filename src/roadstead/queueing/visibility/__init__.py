"""The visibility API: who waits in a queue, and in which place."""
