"""The plain data that every layer shares: arrays, tokens, labels, tags and the model file."""
