"""One folder per job kind."""
