"""The one life cycle of a queued job, and the small protocol by which each kind of job takes part in it."""
