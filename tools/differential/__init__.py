"""Differential testing of spirula with seeded random programs; see docs/optimizer.md."""
