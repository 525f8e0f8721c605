"""What `roadstead queues` and `roadstead jobs` show, as data. These models are their JSON output: only add to them."""
