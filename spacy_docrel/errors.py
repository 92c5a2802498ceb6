"""The error for whatever a user can put right."""


class DocRelError(ValueError):
    """Bad input or settings. The message names the place, the cause and the fix."""
