"""Every service in one process, on SQLite. Only capture runs apart, so this process never holds a pixel."""
