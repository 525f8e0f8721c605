"""The kinds of Kubeflow's first training operator and of its MPI operator, which differ only in their names."""
