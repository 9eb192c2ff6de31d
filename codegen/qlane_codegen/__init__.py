"""Generates typed variants of qlane's operators from a TOML spec."""
