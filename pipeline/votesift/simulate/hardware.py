"""What each machine says about itself. A quirk's trait has a value that no other host has."""

import numpy as np
import polars as pl

from votesift.simulate.chance import Fate
from votesift.simulate.population import Population
from votesift.simulate.scenario import Scenario

_USUAL = {
    "os": ("Microsoft Windows 11", "Linux Ubuntu", "Microsoft Windows 10", "Linux Debian"),
    "cpu": ("Intel Core i7-9700", "AMD Ryzen 5 5600", "Intel Core i5-12400", "AMD Ryzen 9 7950X"),
    "gpu": ("NVIDIA GeForce RTX 3060", "NVIDIA GeForce GTX 1660", "NVIDIA GeForce RTX 4070"),
    "gpu_driver": ("550.54", "560.35", "535.98"),
}
_QUIRKY = {
    "os": "FreeBSD {}",
    "cpu": "Intel Xeon X{}",
    "gpu": "NVIDIA Quadro P{}",
    "gpu_driver": "570.{}",
}
_WITH_A_GPU = 0.5


def hardware_of(scenario: Scenario, people: Population, fate: Fate) -> pl.DataFrame | None:
    """A row for each machine, if the log has hardware."""
    if not scenario.hardware and not any(quirk.trait in _USUAL for quirk in scenario.quirks):
        return None
    host = np.arange(scenario.hosts)
    traits = {
        trait: pl.Series(values).gather(fate.value(trait, host) % len(values))
        for trait, values in _USUAL.items()
    }
    has_gpu = fate.happens("has a gpu", host, _WITH_A_GPU)
    for index, quirk in enumerate(scenario.quirks):
        if quirk.trait in traits:
            has_it = people.trait == index
            traits[quirk.trait].scatter(host[has_it], _QUIRKY[quirk.trait].format(10 + index))
            has_gpu |= has_it & quirk.trait.startswith("gpu")
    return pl.DataFrame(traits).with_columns(
        pl.when(pl.Series(has_gpu)).then(pl.col("gpu", "gpu_driver")).name.keep(),
        cpu_vendor=pl.when(pl.col("cpu").str.starts_with("AMD"))
        .then(pl.lit("AuthenticAMD"))
        .otherwise(pl.lit("GenuineIntel")),
    )
