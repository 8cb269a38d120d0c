"""The one kind of error that a user can put right."""


class InputError(Exception):
    """Bad input, described in one line that names the cause. The command line prints it and exits 2."""
