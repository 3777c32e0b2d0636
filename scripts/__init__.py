"""Tools for developing Lateen."""
