"""Configuration, wiring and installation."""
