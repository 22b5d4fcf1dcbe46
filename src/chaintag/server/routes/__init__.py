"""The routes that tag text, with their bodies and replies."""
