"""Quota for devices that pods get through dynamic resource allocation."""
