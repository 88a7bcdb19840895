"""Make the parts in some weights files the shipped stereo-net: join_weights.py FILE [FILE ...]"""

import sys
from pathlib import Path

from unshade.methods.stereo.stereo_net.network import STEREO_NET
from unshade.methods.training.weights import read_weights, write_weights

if __name__ == "__main__":
    parts = {}
    for name in sys.argv[1:]:
        parts |= read_weights(Path(name), STEREO_NET)
    if missing := STEREO_NET.parts.keys() - parts.keys():
        sys.exit(f"these files have no {' or '.join(sorted(missing))} part")
    write_weights(STEREO_NET.shipped, STEREO_NET, parts)
    print(f"wrote {STEREO_NET.shipped}")
