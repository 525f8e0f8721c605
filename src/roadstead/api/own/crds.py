"""Roadstead's own kinds as `kubectl` shows them."""

from roadstead.api.crd import Column, CustomKind, Version
from roadstead.api.own.explanation import EXPLANATIONS
from roadstead.api.own.usage import USAGE_RECORDS

_USAGE_COLUMNS = Column("ClusterQueue", ".spec.clusterQueue"), Column("Through", ".spec.through")

OWN_KINDS = CustomKind((Version(EXPLANATIONS),)), CustomKind((Version(USAGE_RECORDS, _USAGE_COLUMNS),))
