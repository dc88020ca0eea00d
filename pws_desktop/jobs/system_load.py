"""Measures system load, for deferring crawls and for cluster planning."""

import time
from contextlib import suppress

from pws_desktop.models.system_load import DEFAULT_BANDWIDTH, SystemLoad

# CPU time has a resolution of 10 ms, so a shorter sample would be mostly rounding error.
_SAMPLE_SECONDS = 0.3
BYTES_PER_MEGABIT = 125_000


def measure_load(seconds: float = _SAMPLE_SECONDS) -> SystemLoad:
    """Sample CPU and network usage for `seconds`."""
    import psutil

    cores, interfaces = _get_usable_cores(), _get_interface_speeds()

    def read_counters() -> list[float]:
        return [
            _get_own_cpu_seconds(),
            time.monotonic(),
            _get_busy_seconds(cores),
            *_get_transferred_bytes(interfaces),
        ]

    before = read_counters()
    time.sleep(seconds)
    own_seconds, elapsed_seconds, busy_seconds, *transferred_bytes = (
        max(end_value - start_value, 0)
        for start_value, end_value in zip(before, read_counters(), strict=True)
    )
    battery = None
    # The battery sensor is missing or broken on some systems.
    with suppress(AttributeError, OSError, ValueError):
        battery = psutil.sensors_battery()
    return SystemLoad(
        min(max(busy_seconds - own_seconds, 0) / elapsed_seconds / len(cores), 1),
        own_seconds / elapsed_seconds,
        # The busiest interface only, because a bridge or tunnel counts the same bytes again.
        max(transferred_bytes, default=0) / elapsed_seconds,
        max(interfaces.values(), default=0) * BYTES_PER_MEGABIT or DEFAULT_BANDWIDTH,
        battery is not None and battery.power_plugged is False,
    )


def _get_usable_cores() -> set[int]:
    import psutil

    # macOS has no affinity.
    allowed: list[int] = getattr(psutil.Process(), "cpu_affinity", list)()
    return set(allowed or range(psutil.cpu_count() or 1))


def _get_busy_seconds(cores: set[int]) -> float:
    """Return the CPU time of `cores`, excluding niced time where it is reported apart."""
    import psutil

    times = enumerate(psutil.cpu_times(percpu=True))
    return sum(core_times.user + core_times.system for core, core_times in times if core in cores)


def _get_own_cpu_seconds() -> float:
    import psutil

    process, seconds = psutil.Process(), 0.0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            # Includes terminated children, whose time would otherwise drop out of the sum.
            cpu_times = member.cpu_times()
            seconds += (
                cpu_times.user
                + cpu_times.system
                + cpu_times.children_user
                + cpu_times.children_system
            )
    return seconds


def _get_interface_speeds() -> dict[str, int]:
    """Return the speed of each active non-loopback interface in Mbit/s, or 0 if unknown."""
    import psutil

    with suppress(OSError):
        interfaces = psutil.net_if_stats().items()
        return {
            name: stats.speed
            for name, stats in interfaces
            if stats.isup and "loopback" not in f"{stats.flags} {name}".lower()
        }
    return {}


def _get_transferred_bytes(interfaces: dict[str, int]) -> list[int]:
    import psutil

    counts = psutil.net_io_counters(pernic=True)
    return [
        io_counters.bytes_sent + io_counters.bytes_recv if (io_counters := counts.get(name)) else 0
        for name in interfaces
    ]
