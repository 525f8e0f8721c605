"""The machinery between an API server and a controller. It knows no job kind."""
