"""Fitting the likelihood, and reading posteriors off a fit."""
