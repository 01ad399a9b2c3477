"""Where to look: candidates for the hypotheses."""
