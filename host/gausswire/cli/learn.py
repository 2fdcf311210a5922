"""`train`."""

import logging
from argparse import Namespace
from functools import lru_cache

from gausswire_hdl.spec.errors import GausswireError

from ..outputs import Kind, check_outputs
from ..pictures.folders import map_pictures, warn_skipped
from ..pictures.picture import UnreadablePicture
from ..pictures.reading import read_picture
from ..pictures.selection import EmptySelection, masks_for, select
from .inputs import expand_folders, label_choice
from .output import printable

log = logging.getLogger("gausswire")


def usable_references(arguments: Namespace) -> dict[str, str | None]:
    """Each reference with its mask. One found in a folder is skipped if it has nothing to give."""
    paths = expand_folders(arguments.references)
    found = [path for path in paths if path not in arguments.references]
    for path, outcome in map_pictures(bool, found):
        if isinstance(outcome, UnreadablePicture):
            warn_skipped(path, outcome.reason)
            paths.remove(path)
    masks = dict(zip(paths, masks_for(paths, arguments.mask), strict=True))
    for path in filter(masks.get, found):
        try:
            select(read_picture(path), None, masks[path], label_choice(arguments))
        except EmptySelection:
            warn_skipped(path, "its mask marks nothing that is wanted")
            del masks[path]
    if not masks:
        raise GausswireError("none of the references can be used; name other pictures")
    return masks


def train(arguments: Namespace) -> None:
    from .. import training

    settings = training.Settings(arguments.members, arguments.nu, arguments.gamma)
    check_outputs({Kind.MODEL: arguments.output}, [*arguments.references, arguments.mask])
    references = list(usable_references(arguments).items())

    @lru_cache(maxsize=1)
    def pixels(index: int) -> training.Pixels:
        path, mask = references[index]
        return select(read_picture(path), arguments.region, mask, label_choice(arguments)).pixels

    model = training.train(pixels, len(references), settings)
    if arguments.gamma and abs(model.members[0].gamma / arguments.gamma - 1) > 0.01:
        log.info("gamma is %.3g, the nearest on the hardware's grid", model.members[0].gamma)
    model.save(arguments.output)
    members, terms = len(model.members), model.constants.terms
    print(f"{printable(arguments.output)}: {members} members, {terms} support vectors")
