"""Training again in the background whenever the labels change."""
