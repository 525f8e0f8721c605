"""Typed models of every kind, with their defaults and validation. CRDs are generated from them."""
