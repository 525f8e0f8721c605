"""`roadstead submit`: from a few options and a command to a queued job."""
