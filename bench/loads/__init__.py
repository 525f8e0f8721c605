"""What a cluster is put through. Each load has a second form, in which a bare client makes the least writes needed."""
