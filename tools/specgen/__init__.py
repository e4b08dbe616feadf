"""Turns the Khronos grammar and the facts in spec/ into tables and a reference page."""
