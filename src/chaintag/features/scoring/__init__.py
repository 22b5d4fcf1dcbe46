"""The fast path for tagging: emission scores from a cache of what each word adds."""
