"""The HTTP service of `chaintag serve`. It needs the extra `serve`."""
