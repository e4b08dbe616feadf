"""Differential testing of spirula with seeded random programs; see docs/contributing.md."""
