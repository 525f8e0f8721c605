"""RayJobs, and RayCronJobs, which make them."""
