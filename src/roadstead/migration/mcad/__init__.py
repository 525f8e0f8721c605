"""AppWrappers of v1beta1, in both of MCAD's dialects, become ones of v1beta2."""
