"""Moving the secrets in a lane's URL and extra JSON to the vault, which files them by origin."""

from collections.abc import Iterable

import msgspec

from tpsgui.measure.masked import masked_lane
from tpsgui.measure.timeline import Lane
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.vault import Vault
from tpsgui.system.errors import UserError
from tpsgui.system.masks import MASKED
from tpsgui.system.secrets import SecretFinder


def masks_in(value: object) -> list[str]:
    """Of anything that can be written as JSON."""
    return list(dict.fromkeys(MASKED.findall(msgspec.json.encode(value).decode())))


class LaneSecrets:
    def __init__(self, catalog: Catalog, vault: Vault) -> None:
        self._catalog = catalog
        self._vault = vault

    def masked(self, lane: Lane) -> Lane:
        """The lane to show and save. Its secrets stay in memory until `save` is called."""
        finder = SecretFinder()
        masked = masked_lane(lane, finder)
        if finder.found:
            self._vault.hold_masked(self.address(masked), finder.found)
        return masked

    def save(self, lanes: Iterable[Lane]) -> bool:
        """False if a secret lasts only until tpsgui closes. May wait for the keyring."""
        saved = [
            self._vault.save_masked(self.address(lane), masks)
            for lane in lanes
            if (masks := masks_in(lane))
        ]
        return all(saved)

    def address(self, lane: Lane) -> str:
        """Empty for the demo, and for a lane that cannot be raced as it is."""
        try:
            return self._catalog.for_lane(lane).base_url
        except UserError:
            return ""
