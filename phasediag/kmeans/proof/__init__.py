"""Proving a clustering optimal: cuts that tighten the SDP, and branching on pairs."""
