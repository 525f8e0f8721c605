"""ray.io: clusters, and the jobs and services that run on them."""
