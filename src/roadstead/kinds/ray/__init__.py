"""Ray: clusters, the jobs and services that run on them, and what CodeFlare adds to secure them."""
