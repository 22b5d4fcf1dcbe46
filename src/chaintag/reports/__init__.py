"""Figures and self-contained HTML pages. Import each module directly: they load Jinja2."""
