"""What a mask's outline says about the surface."""

from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, pad

_ACROSS = 40


def rim_closeness(mask: Tensor) -> Tensor:
    """(H, W): about a half on the outline, fading to 0 a twentieth of the object's width inside.

    The picture's own border is no outline.
    """
    shrink = min(1.0, _ACROSS / float(mask.sum()) ** 0.5)
    size = [max(1, round(side * shrink)) for side in mask.shape]
    small = interpolate(mask[None, None].float(), size, mode="area")
    for _ in range(2):
        small = avg_pool2d(pad(small, (1, 1, 1, 1), mode="replicate"), 3, stride=1)
    return 1 - interpolate(small, mask.shape, mode="bilinear")[0, 0]
