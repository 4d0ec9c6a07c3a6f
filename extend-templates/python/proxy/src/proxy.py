from typing import Any

import saltern


class Lamp(saltern.Driver):
    """A lamp that exists only in memory. A real driver uses `saltern.http` or `saltern.net`."""

    def __init__(self, device: saltern.Device) -> None:
        super().__init__(device)
        self.brightness = int(device.settings.get("level", 0))

    def ping(self) -> bool:
        return True

    def grains(self) -> dict[str, Any]:
        return {"model": "lamp", "serial": self.device.id}

    @saltern.query("{{name}}.level")
    def level(self) -> int:
        """How bright the lamp is."""
        return self.brightness

    @saltern.operation("{{name}}.dim")
    def dim(self, level: int) -> dict[str, int]:
        """Sets how bright the lamp is.

        Args:
            level: From 0 to 100.
        """
        if not 0 <= level <= 100:
            raise saltern.InvalidArguments("the level must be from 0 to 100")
        old, self.brightness = self.brightness, level
        return {"old": old, "new": level}
