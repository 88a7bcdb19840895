"""Every method, declared once. Importing this needs numpy alone."""

from ..core.errors import UnshadeError
from ..core.settings import suggest
from .entry import Method
from .outdoor import family as outdoor
from .stereo import entries as stereo

METHODS = {method.name: method for method in (*stereo.METHODS, *outdoor.METHODS)}
FAMILIES = {method.family.name: method.family for method in METHODS.values()}


def find_method(name: str) -> Method:
    """The method of this name; a family's name means its best method."""
    name = name.strip().lower()
    if name in FAMILIES:
        return METHODS[FAMILIES[name].best]
    if name not in METHODS:
        raise UnshadeError(f"there is no method {name!r}{suggest(name, [*METHODS, *FAMILIES])}")
    return METHODS[name]
