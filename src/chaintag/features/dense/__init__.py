"""Dense features: word vectors, where they come from, and a frozen transformer."""
