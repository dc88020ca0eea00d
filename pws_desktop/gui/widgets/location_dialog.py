"""The dialog that edits the user's location and states which services receive it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QListWidget, QListWidgetItem, QPushButton, QWidget

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.session import Session
from pws_desktop.models.locations import UserLocation
from pws_desktop.users.geocoding import format_location
from pws_desktop.users.location import format_degrees

_LOCATION_ROLE = Qt.ItemDataRole.UserRole


class LocationDialog(FormDialog):
    """Calls `on_location_saved` after the location has been saved."""

    town: QLineEdit
    region: QLineEdit
    country: QLineEdit
    latitude: QLineEdit
    longitude: QLineEdit
    lookup_button: QPushButton
    towns: QListWidget
    privacy: QLabel

    def __init__(
        self,
        window: QWidget,
        session: Session,
        on_location_saved: Callable[[], object] | None = None,
    ) -> None:
        super().__init__(window, "place_dialog", self._submit)
        self._session, self._location_service, self._on_location_saved = (
            session,
            session.space.location,
            on_location_saved,
        )
        self._name_edits = self.town, self.region, self.country
        self._coordinate_edits = self.latitude, self.longitude
        for line_edit in self._name_edits:
            line_edit.textEdited.connect(self._clear_coordinates)
        self.lookup_button.clicked.connect(self._lookup_town)
        self.towns.currentItemChanged.connect(self._on_town_selected)
        location_service = self._location_service
        session.read_tasks.run(
            lambda: (
                location_service.get(),
                location_service.get_geocoding_url(),
                location_service.get_forecast_url(),
            ),
            lambda stored: self._on_loaded(*stored),
        )

    def _on_loaded(self, location: UserLocation, geocoding_url: Url, forecast_url: Url) -> None:
        if not any(
            line_edit.isModified() for line_edit in (*self._name_edits, *self._coordinate_edits)
        ):
            self._show_location(location)
        text = _(
            "Unless you give coordinates, the town’s name is sent once to {geocoder} to find "
            "them. A weather tile sends the coordinates to {forecasts} at each check. Any other "
            "site gets only what you feed into its inputs."
        )
        self.privacy.setText(text.format(geocoder=geocoding_url.site, forecasts=forecast_url.site))

    def _show_location(self, location: UserLocation) -> None:
        texts = (
            location.town,
            location.region,
            location.country,
            *map(format_degrees, (location.latitude, location.longitude)),
        )
        for line_edit, text in zip(
            (*self._name_edits, *self._coordinate_edits), texts, strict=True
        ):
            line_edit.setText(text)

    def _clear_coordinates(self) -> None:
        """Clear the coordinates, unless the user has just entered them for the new town."""
        if not any(line_edit.isModified() for line_edit in self._coordinate_edits):
            for line_edit in self._coordinate_edits:
                line_edit.clear()

    def _lookup_town(self) -> None:
        location = UserLocation(self.town.text().strip(), self.region.text(), self.country.text())
        if not location.town:
            self.show_error(_("Type a town first."))
            return
        self.error_label.hide()
        self._session.run_long_task(
            _("Looking up {town}").format(town=location.town),
            lambda progress: self._location_service.find_candidates(
                location, progress.cancel_event
            ),
            self._show_candidates,
            self.show_error,
        )

    def _show_candidates(self, locations: list[UserLocation]) -> None:
        self.towns.clear()
        for location in locations:
            QListWidgetItem(format_location(location), self.towns).setData(_LOCATION_ROLE, location)
        self.towns.setVisible(bool(locations))
        if len(locations) == 1:
            self.towns.setCurrentRow(0)
        elif not locations:
            self.show_error(_("No town of this name was found. Check it, or give its coordinates."))

    def _on_town_selected(self, item: QListWidgetItem | None) -> None:
        if item:
            self._show_location(item.data(_LOCATION_ROLE))

    def _submit(self) -> None:
        try:
            latitude, longitude = (
                _parse_degrees(line_edit.text()) for line_edit in self._coordinate_edits
            )
        except PwsError as error:
            self.show_error(str(error))
            return
        location = UserLocation(
            self.town.text(), self.region.text(), self.country.text(), latitude, longitude
        )
        save_location = partial(self._location_service.save, location, is_geocoded=True)
        self._session.write_tasks.run(save_location, self._on_saved, self.show_error)

    def _on_saved(self, _result: None) -> None:
        self.accept()
        if self._on_location_saved:
            self._on_location_saved()


def _parse_degrees(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("−", "-")) if text.strip() else None
    except ValueError:
        raise PwsError(_("Coordinates are degrees, such as 51.45 and -2.6.")) from None
