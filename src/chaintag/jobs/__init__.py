"""Whole jobs, from files to files, on this machine or on a cluster."""
