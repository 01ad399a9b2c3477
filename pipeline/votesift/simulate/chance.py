"""Randomness that every replica of a workunit sees alike, whenever it is sent out."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Fate:
    """Random values that depend only on the seed, a topic and a key."""

    seed: int

    def value(self, topic: str, keys: Ints) -> Ints:
        """63 random bits for each key, by the SplitMix64 finaliser."""
        salt = np.random.SeedSequence([self.seed, zlib.crc32(topic.encode())])
        bits = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        bits += salt.generate_state(1, np.uint64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits ^= bits >> np.uint64(shift)
            bits *= np.uint64(factor)
        bits ^= bits >> np.uint64(31)
        return (bits >> np.uint64(1)).astype(np.int64)

    def uniform(self, topic: str, keys: Ints) -> Floats:
        return (self.value(topic, keys) >> 10) / 2.0**53

    def normal(self, topic: str, keys: Ints) -> Floats:
        return np.asarray(ndtri(self.uniform(topic, keys)))

    def exponential(self, topic: str, keys: Ints) -> Floats:
        return -np.log1p(-self.uniform(topic, keys))

    def happens(self, topic: str, keys: Ints, chance: float | Floats) -> Flags:
        return self.uniform(topic, keys) < chance
