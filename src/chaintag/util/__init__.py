"""Plumbing that knows nothing of entities: files, options, threads and progress."""
