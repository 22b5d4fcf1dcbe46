"""Tokens to arrays."""
