"""The search for labels that are probably wrong."""
