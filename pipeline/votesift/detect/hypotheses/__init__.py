"""Rival explanations of a group, scored by the one likelihood."""
