"""Measures Lateen beside Vela."""
