"""The `pws place` command, which shows or sets the user's location."""

from copy import replace
from typing import TYPE_CHECKING

from msgspec import to_builtins

from pws_desktop.cli.arguments import Arguments, CommandGroup
from pws_desktop.cli.terminal import Terminal
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    parser = commands.add("place", _run_place, _("show or set your place, which inputs can follow"))
    parser.add_argument("--town", help=_("its name is sent to be looked up when first needed"))
    parser.add_argument("--region", help=_("tells towns of one name apart"))
    parser.add_argument("--country", help=_("its name, or a code such as PT"))
    parser.add_argument("--latitude", type=float, metavar="N", help=_("degrees north"))
    parser.add_argument("--longitude", type=float, metavar="N", help=_("degrees east"))
    parser.add_argument(
        "--service", metavar="URL", help=_("another Open-Meteo server; '' for the public one")
    )
    parser.add_argument("--geocoder", metavar="URL", help=_("a separate server for finding towns"))


def _run_place(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    from pws_desktop.users.location import format_degrees

    location_service = space.location
    forecast_url, geocoding_url = (
        Url.from_user_input(url_text) if url_text else None
        for url_text in (arguments.service, arguments.geocoder)
    )
    names = {name: getattr(arguments, name) for name in ("town", "region", "country")}
    changes = {name: value for name, value in names.items() if value is not None}
    if has_coordinates := (arguments.latitude, arguments.longitude) != (None, None):
        changes |= {"latitude": arguments.latitude, "longitude": arguments.longitude}
    if changes:
        location_service.save(
            replace(location_service.get(), **changes), is_geocoded=has_coordinates
        )
    if arguments.service is not None:
        _change_weather_service(space, forecast_url, geocoding_url)
    elif arguments.geocoder is not None:
        location_service.set_service_urls(
            location_service.get_forecast_url() if location_service.has_custom_service() else None,
            geocoding_url,
        )
    location = location_service.get()
    record = to_builtins(location) | {
        "service": location_service.get_forecast_url().href,
        "geocoder": location_service.get_geocoding_url().href,
    }
    if not arguments.json:
        record |= {
            "latitude": format_degrees(location.latitude),
            "longitude": format_degrees(location.longitude),
        }
    columns = {
        "town": _("Town"),
        "region": _("Region"),
        "country": _("Country"),
        "latitude": _("Latitude"),
        "longitude": _("Longitude"),
        "service": _("Weather from"),
    }
    terminal.print_records([record], columns)


def _change_weather_service(
    space: Space, forecast_url: Url | None, geocoding_url: Url | None
) -> None:
    from pws_desktop.watches.weather import update_weather_url

    old_url = space.location.get_forecast_url()
    space.location.set_service_urls(forecast_url, geocoding_url)
    update_weather_url(space.sites, old_url, space.location.get_forecast_url())
