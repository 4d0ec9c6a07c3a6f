"""Trials that put real processes through faults. `trials` runs inside a case."""
