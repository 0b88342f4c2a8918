import os

import pytest


def unavailable(reason):
    """Skip a test that lacks its data or a program. CI must have them all, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
