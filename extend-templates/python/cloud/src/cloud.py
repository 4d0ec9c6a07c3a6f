from typing import Any

import saltern


class Lab(saltern.Driver):
    """A cloud that exists only in memory. A real driver asks its provider with `saltern.http`."""

    def __init__(self, provider: saltern.Device) -> None:
        super().__init__(provider)
        self.location = str(provider.settings.get("location", "here"))
        self.machines: dict[str, dict[str, Any]] = {}

    @saltern.query
    def list_nodes(self) -> dict[str, Any]:
        """Lists the machines by name."""
        return self.machines

    @saltern.query
    def avail_images(self) -> dict[str, Any]:
        """Lists what a profile's `image` may be."""
        return {"debian": {"id": "debian"}}

    @saltern.query
    def avail_sizes(self) -> dict[str, Any]:
        """Lists what a profile's `size` may be."""
        return {"small": {"id": "small"}}

    @saltern.query
    def avail_locations(self) -> dict[str, Any]:
        """Lists what `location` may be."""
        return {self.location: {"id": self.location}}

    @saltern.operation
    def create(self, name: str, token: str, settings: dict[str, Any]) -> dict[str, Any]:
        """Asks for a machine, and returns it without waiting for it to start.

        Args:
            token: The same when a request is repeated.
            settings: The machine's profile, over its provider's config.
        """
        if name in self.machines:
            if self.machines[name]["id"] != token:
                raise saltern.Error(f"{name} already exists")
            return self.machines[name]
        if settings.get("image") != "debian":
            # This kind of error tells salt-cloud that nothing was created.
            raise saltern.InvalidArguments("the image must be debian")
        self.machines[name] = {
            "id": token,
            "image": "debian",
            "size": "small",
            "state": "running",
            "private_ips": [],
            "public_ips": [settings["ssh_host"]] if "ssh_host" in settings else [],
        }
        return self.machines[name]

    @saltern.operation
    def destroy(self, name: str) -> bool:
        """Destroys a machine."""
        if self.machines.pop(name, None) is None:
            raise saltern.Error(f"there is no machine {name}")
        return True
