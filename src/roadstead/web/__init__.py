"""The dashboard: pages that are drawn here from watched objects, and that a small script keeps fresh."""
