"""Versions of the project that pair the code of one moment with the tests of another."""
