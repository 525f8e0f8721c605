"""Who starts, on which flavor, and who gives way. No I/O and no clock: time is an argument."""
