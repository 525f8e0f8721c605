# Written by deploy/generate.py; change that, and run `make manifests`.

# The operator's image, built from the Dockerfile.
image: roadstead:0.1.0
imagePullSecrets: []
replicas: 2
resources:
  requests:
    cpu: 250m
    memory: 256Mi
nodeSelector: {}
tolerations: []
priorityClassName: ""

# The operator's configuration, without apiVersion and kind. Its ports and probe paths must stay as they are.
# roadstead.kinds also decides which CRDs are installed, and what the operator may do.
config: {}

# Further rules for the operator's ClusterRole, as custom kinds, plug-ins and AppWrapper's extra kinds need.
extraRules: []
