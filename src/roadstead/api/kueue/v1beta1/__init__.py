"""Kueue's v1beta1, as the ways in which each kind differs from its v1beta2."""
