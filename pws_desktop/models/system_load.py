"""CPU, network and battery load of a machine."""

from collections.abc import Callable
from dataclasses import dataclass

# 100 Mbit/s in bytes per second, for interfaces that report no speed, such as Wi-Fi.
DEFAULT_BANDWIDTH = 12_500_000


@dataclass(frozen=True, slots=True)
class SystemLoad:
    """A load sample.

    `other_cpu_fraction` is the fraction of this process's available cores that other programs use.
    `own_cpu_cores` is the number of cores used by this process and its children. `traffic` and
    `bandwidth` are in bytes per second.
    """

    other_cpu_fraction: float = 0.0
    own_cpu_cores: float = 0.0
    traffic: float = 0.0
    bandwidth: float = DEFAULT_BANDWIDTH
    on_battery: bool = False


LoadProbe = Callable[[], SystemLoad]
