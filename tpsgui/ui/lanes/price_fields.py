"""The four rates of a price, to edit."""

from msgspec.structs import astuple

from tpsgui.measure.timeline import Price
from tpsgui.system.errors import UserError
from tpsgui.ui.kit.inputs import OptionalNumber


class PriceFields:
    """Its owner lays the fields out."""

    def __init__(self, price: Price | None, whose: str = "") -> None:
        self._whose = whose and f" for {whose}"
        self.all = [
            OptionalNumber(f"Price of a million {tokens}{self._whose}", hint, decimals=True)
            for tokens, hint in (
                ("input tokens", "input"),
                ("output tokens", "output"),
                ("tokens read from a cache", "cached input"),
                ("tokens written to a cache", "cache write"),
            )
        ]
        self.input, self.output, self.cached, self.cache_write = self.all
        self.show_price(price)

    @property
    def is_modified(self) -> bool:
        return any(field.isModified() for field in self.all)

    def show_price(self, price: Price | None) -> None:
        for field, rate in zip(self.all, astuple(price) if price else [None] * 4, strict=True):
            field.set_number(rate)

    def price(self) -> Price | None:
        input_usd, output_usd, *cache_usd = rates = [field.number() for field in self.all]
        if input_usd is not None and output_usd is not None:
            return Price(input_usd, output_usd, *cache_usd)
        if any(rate is not None for rate in rates):
            raise UserError(f"Give both prices{self._whose}, for input and output, or no price.")
        return None
