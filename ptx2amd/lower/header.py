"""The directives at the top of a module: its version, its target and its files."""

from .. import syntax
from ..diagnostics import error, unsupported


def read_header(module: syntax.Module) -> tuple[tuple[int, int], int, dict[int, str]]:
    """The PTX version, the number in `sm_N`, and the path of each `.file`."""
    directives = [item for item in module.declarations if isinstance(item, syntax.Directive)]
    paths = {int(item.values[0]): item.values[1] for item in directives if item.name == "file"}
    header = {item.name: item for item in reversed(directives)}
    for name in ("version", "target"):
        if name not in header:
            raise error(f"this is not a PTX module: it has no '.{name}' directive", module.source.start)
    version, sm = _version(header["version"]), _architecture(header["target"])
    if (size := header.get("address_size")) and size.values != ("64",):
        refuse = unsupported if size.values == ("32",) else error
        raise refuse(f"'.address_size {size.values[0]}' is not supported; build for 64 bits", size.position)
    return version, sm, paths


def _version(directive: syntax.Directive) -> tuple[int, int]:
    major, _, minor = directive.values[0].partition(".")
    if not (major.isdigit() and minor.isdigit()):
        raise error("expected a version such as 8.0", directive.position)
    if not (1, 4) <= (int(major), int(minor)) < (10, 0):
        raise unsupported(f"PTX {major}.{minor} is not supported; 1.4 to 9.x are", directive.position)
    return int(major), int(minor)


def _architecture(directive: syntax.Directive) -> int:
    if "map_f64_to_f32" in directive.values:
        raise unsupported("'map_f64_to_f32' is not supported", directive.position, "map_f64_to_f32")
    for word in directive.values:
        prefix, _, number = word.rstrip("af").partition("_")
        if prefix in ("sm", "compute") and number.isdigit() and len(number) < 5:
            return int(number)
    raise error("'.target' must name an architecture such as sm_80", directive.position)
