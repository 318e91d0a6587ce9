"""The sections of `tools/measure`: each runs its commands and returns the text of its figures."""
