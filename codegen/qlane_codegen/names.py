"""Checks the names that become C++ identifiers, files and folders."""

import re

from .errors import CodegenError

DEFAULT_NAMESPACE = "qlane::custom"
_MAX_LENGTH = 100
_KEYWORDS = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|char(8|16|32)_t
    |class|compl|concept|const|consteval|constexpr|constinit|const_cast|continue|contract_assert
    |co_await|co_return|co_yield|decltype|default|delete|do|double|dynamic_cast|else|enum|explicit
    |export|extern|false|float|for|friend|goto|if|inline|int|long|mutable|namespace|new|noexcept
    |not|not_eq|nullptr|operator|or|or_eq|private|protected|public|register|reinterpret_cast
    |requires|return|short|signed|sizeof|static|static_assert|static_cast|struct|switch|template
    |this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|unsigned|using|virtual
    |void|volatile|wchar_t|while|xor|xor_eq""",
    re.VERBOSE,
)
_MACROS = re.compile(
    r"""NULL|EOF|NAN|INFINITY|NDEBUG|assert|errno|offsetof|stdin|stdout|stderr|linux|unix|i386
    |(QLANE|HWY|BOOST)_\w*|(U?INT\w*|SIZE|CHAR|U?L?LONG|FLT|DBL)_(MIN|MAX)""",
    re.VERBOSE,
)
_WINDOWS_DEVICES = re.compile("con|prn|aux|nul|com[0-9]|lpt[0-9]", re.IGNORECASE)
_TAKEN_NAMESPACES = ("std", "posix", "boost", "hwy", "main", "qlane")


def checked_name(name: object) -> str:
    """The name of a variant."""
    if not isinstance(name, str):
        raise CodegenError(f"name must be a string, not {name!r}")
    _check_identifier("name", name)
    if name.lower() == "all" or name == "Variants":
        raise CodegenError(f"name {name!r} is reserved for the list of all variants")
    return name


def checked_namespace(namespace: str) -> list[str]:
    """Its parts, outermost first."""
    parts = namespace.split("::")
    for part in parts:
        _check_identifier("namespace", part)
    if parts[0].lower() in _TAKEN_NAMESPACES and parts[:2] != DEFAULT_NAMESPACE.split("::"):
        raise CodegenError(
            f"namespace {namespace!r} is reserved; use one of your own, or {DEFAULT_NAMESPACE}"
        )
    return parts


def _check_identifier(what: str, name: str) -> None:
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
        cause = "is not an identifier; use ASCII letters, digits and _, and start with a letter"
    elif len(name) > _MAX_LENGTH:
        cause = f"is longer than {_MAX_LENGTH} characters"
    elif _KEYWORDS.fullmatch(name):
        cause = "is a C++ keyword"
    elif name.startswith("_") or "__" in name:
        cause = "is reserved in C++; do not start with _ or use __"
    elif _MACROS.fullmatch(name):
        cause = "is reserved for a macro"
    elif _WINDOWS_DEVICES.fullmatch(name):
        cause = "is reserved as a file name on Windows"
    else:
        return
    raise CodegenError(f"{what} {name!r} {cause}")
