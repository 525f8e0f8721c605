"""What the CodeFlare operator adds to a cluster: mutual TLS, network policies, and ways in from outside."""
