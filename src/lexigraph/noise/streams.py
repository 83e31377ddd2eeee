"""Random numbers seeded by a row's id, and so independent of its batch."""

from collections.abc import Iterable, Iterator

import numpy as np
import xxhash


def row_streams(ids: Iterable[str], seed: int) -> Iterator[np.random.Generator]:
    """A generator for each id, valid until the next. Reseeding is far quicker than making a new one."""
    generator = np.random.Generator(np.random.PCG64(seed))
    state = generator.bit_generator.state
    for name in ids:
        state["state"]["state"] = xxhash.xxh3_128_intdigest(name.encode(errors="surrogatepass"), seed)
        generator.bit_generator.state = state
        yield generator
