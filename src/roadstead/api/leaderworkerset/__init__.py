"""LeaderWorkerSet: groups of pods that serve together, each with one leader."""
