"""Runs shell transcripts against Saltern and stock Salt. It knows both only as commands."""
