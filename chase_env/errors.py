"""Errors that are the caller's to mend. A command shows these as one line, and any other with its traceback."""


class InputError(ValueError):
    """Bad input, such as impossible rules or a policy that fails. The message names the cause and the fix."""


class UnknownArgumentError(InputError, TypeError):
    """An InputError that is also a TypeError, which is how TorchRL finds out what arguments an environment takes."""
