"""What the daily commands and the dashboard do, with their user's own rights. It prints nothing.

The summaries in `jobs`, `queues` and `usage` are the commands' JSON output: only add to them.
"""
