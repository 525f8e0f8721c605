"""RayServices."""
