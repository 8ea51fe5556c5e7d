"""Failures that a user can mend. Each message names the cause and is shown without a traceback."""


class InputError(Exception):
    """A path, option or file that the user gave cannot be used."""


class ChallengeError(InputError):
    """A challenge cannot be loaded."""


class Rejected(Exception):
    """Nothing gradable was handed in. The message is written for the student."""
