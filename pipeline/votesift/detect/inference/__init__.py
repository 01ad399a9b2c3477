"""Fitting the likelihood, and latent state posteriors off a fit."""
