"""Reads a camera's URL as people write it, with passwords that were never escaped. No error quotes any of it."""

import re
from urllib.parse import quote, unquote_to_bytes

from posewire.core.errors import InputError

SCHEMES = ("rtsp", "rtsps", "http", "https")
_DEVICE = r"/dev/(video[0-9]+|v4l/[\w./:+-]+)"
_HOST = r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::([0-9]{1,5}))?"
_ESCAPED_LOGIN = r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*"
_ESCAPED_VALUE = r"(?:[\w.~!$'()*+,;=:@/?\[\]{}|-]|%[0-9A-Fa-f]{2})*"
_LONGEST_LOGIN = 127  # FFmpeg's RTSP client cuts off the rest


def is_live(source: str) -> bool:
    """Whether a source is meant as a camera, even a mistyped one, and so may hold a password."""
    return bool(re.match(r"[A-Za-z][\w+]+:/", source) or "://" in source or re.fullmatch(_DEVICE, source))


def is_device(url: str) -> bool:
    return bool(re.fullmatch(_DEVICE, url))


def full_url(source: str, username: str | None, password: str | None) -> str:
    """The source with its login, escaped. What the URL itself gives comes before `username` and `password`."""
    if is_device(source):
        return source
    scheme, _, rest = source.partition("://")
    if scheme.lower() not in SCHEMES or not source.isprintable():
        raise InputError("a camera is an rtsp://, rtsps://, http:// or https:// URL, or a device such as /dev/video0")
    login, rest = _split_login(rest)
    match = re.fullmatch(rf"({_HOST})([/?].*)?", rest)
    if not match or int(match[2] or 0) >= 2**16:
        raise InputError("the URL has no valid host and port")
    own_name, colon, own_password = (_escaped_login(part) for part in login.partition(":"))
    name = own_name or _escaped(username or "")
    secret = own_password if colon else _escaped(password or "")
    path = _escaped_path(match[3] or "")
    if ("{username}" in path and not name) or ("{password}" in path and not secret):
        raise InputError("the URL has {username} or {password}, but none is configured")
    if secret and not name and "{password}" not in path:
        raise InputError("a password needs a username")
    if scheme.lower().startswith("rtsp") and len(f"{name}:{secret}") > _LONGEST_LOGIN:
        raise InputError(f"the username and password are over {_LONGEST_LOGIN} characters once escaped")
    path = path.replace("{username}", name).replace("{password}", secret)
    return f"{scheme.lower()}://{f'{name}:{secret}@' if name else ''}{match[1]}{path}"


def _split_login(rest: str) -> tuple[str, str]:
    """The login ends at the last @ before the query, unless a host comes first."""
    if re.match(rf"{_HOST}(/|\?|$)", rest):
        return "", rest
    at = re.split(r"\?\w+=", rest)[0].rfind("@")
    return rest[: max(at, 0)], rest[at + 1 :]


def _escaped_login(text: str) -> str:
    """Text that is valid in a URL is read as escaped already. Any other is taken letter for letter."""
    return _escaped(unquote_to_bytes(text) if re.fullmatch(_ESCAPED_LOGIN, text, re.ASCII) else text)


def _escaped_path(text: str) -> str:
    path, mark, query = text.partition("?")
    pairs = (pair.partition("=") for pair in query.split("&"))
    query = "&".join(
        key + equals + (value if re.fullmatch(_ESCAPED_VALUE, value, re.ASCII) else _escaped(value))
        for key, equals, value in pairs
    )
    return quote(path + mark + query, safe="!$%&'()*+,/:;=?@[]{}|")


def _escaped(text: str | bytes) -> str:
    return quote(text, safe="")
