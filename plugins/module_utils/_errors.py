"""The one error type whose message is meant for the admin."""


class MedicError(Exception):
    """Something went wrong for a reason that the message names."""
