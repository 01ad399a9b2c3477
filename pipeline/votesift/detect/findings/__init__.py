"""From posteriors to verdicts, groups and doubted results."""
