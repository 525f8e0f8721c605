"""What an installation's objects are called. None has a name that one of Kueue's has, so neither harms the other's."""

from importlib.metadata import version

NAME = "roadstead"
"""Of the Deployment, its service account, its Service and its roles."""
CONFIG_MAP = f"{NAME}-config"
CONFIG_FILE = "config.yaml"
LABELS = {"app.kubernetes.io/name": NAME}
SELECTOR = f"app.kubernetes.io/name={NAME}"
POD_LABELS = LABELS | {"app.kubernetes.io/component": "operator"}

VERSION = version("roadstead")
DEFAULT_IMAGE = f"{NAME}:{VERSION}"
"""What the Dockerfile is built as. It is in no registry."""
