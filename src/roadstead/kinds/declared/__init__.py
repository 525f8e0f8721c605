"""Kinds that the configuration or a plug-in declares. They are only queued, and read as plain dicts and lists."""
