"""The base of every error that a user can act on."""


class RoadsteadError(Exception):
    """Its message is one sentence that names the cause and the way out; the command line prints it as it is."""
