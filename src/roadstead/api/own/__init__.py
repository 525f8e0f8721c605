"""Roadstead's own API: the `roadstead.dev` kinds and annotations."""
