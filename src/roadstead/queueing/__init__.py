"""Controllers that connect the scheduling core to the cluster, and the one job life cycle."""
