"""Who may reach the server, and who may use it."""

import hmac
from functools import lru_cache
from ipaddress import ip_address

from starlette.types import Scope

from hornbeam.core.errors import InputError, option
from hornbeam.serve.refusals import Refusal


def is_loopback(host: str) -> bool:
    """Other names are never looked up: what they point to can change."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    """With a key, whoever has it; without, this machine only, unless the key is waived."""

    def __init__(self, api_key: str | None = None, waived: bool = False) -> None:
        if api_key is not None and waived:
            raise InputError(f"An API key is set, and {option('no_api_key', True)} waives it.")
        if api_key is not None and not (api_key and all("!" <= char <= "~" for char in api_key)):
            raise InputError("The API key must be ASCII letters, digits or signs, with no space.")
        self._key = api_key.encode() if api_key else None
        self._local_only = not api_key and not waived

    @property
    def needs_key(self) -> bool:
        return self._key is not None

    def check_address(self, host: str) -> None:
        if self._local_only and not is_loopback(host):
            raise InputError(
                f"Other machines could reach the model at {host!r}, so it needs an API key. "
                f"Set HORNBEAM_API_KEY, or pass {option('no_api_key', True)} to serve it to anyone."
            )

    def check_request(self, scope: Scope) -> None:
        if self._key is not None:
            if not any(hmac.compare_digest(key, self._key) for key in _offered_keys(scope)):
                detail = "Send the API key as 'Authorization: Bearer KEY' or 'X-API-Key: KEY'."
                raise Refusal(401, detail, {"WWW-Authenticate": "Bearer"})
        elif self._local_only:
            # A web page can point its own name at loopback, and then read the replies.
            for name, value in scope["headers"]:
                if name == b"host" and not _names_loopback(value):
                    raise Refusal(
                        403,
                        "Without an API key the server answers only as localhost. Behind a "
                        "proxy, start it with a key or with --no-api-key.",
                    )


def _offered_keys(scope: Scope) -> list[bytes]:
    headers = dict(scope["headers"])
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return [headers.get(b"x-api-key", b""), token.strip() if scheme.lower() == b"bearer" else b""]


@lru_cache(maxsize=8)
def _names_loopback(host_header: bytes) -> bool:
    host, colon, port = host_header.decode("latin-1").rpartition(":")
    return is_loopback((host if colon and port.isdigit() else host + colon + port).strip("[]"))
