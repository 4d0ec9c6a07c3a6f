"""Modules import this for `trace` and `garbage`, which every logger here has already."""
