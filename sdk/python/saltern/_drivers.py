"""Connects a `Driver` to what the three drivers' worlds export. Other worlds cannot load it."""

import inspect
from typing import Any

from componentize_py_types import Err
from wit_world.imports import devices, types

from . import _host, _wire, log
from ._binding import Functions
from ._declare import Device, Driver
from ._errors import Error
from ._exports import exported, run


class Drives:
    driver: Driver

    def __init__(self, members: dict[str, Any], is_cloud: bool) -> None:
        found = {one for one in members.values() if isinstance(one, type) and Driver in one.__mro__}
        leaves = found - {base for one in found for base in one.__mro__[1:]} - {Driver}
        if len(leaves) != 1:
            raise TypeError(f"{members['__name__']} must have one subclass of saltern.Driver")
        self.driver_type: type[Driver] = leaves.pop()
        methods = (method for _, method in inspect.getmembers(self.driver_type))
        self.functions = Functions(methods, are_methods=True)
        if not is_cloud and (short := [name for name in self.functions if "." not in name]):
            example = '@saltern.operation("pkg.install")'
            raise TypeError(f"{short[0]}: a device's operation is named in full, as in {example}")

    def describe(self) -> list[devices.Operation]:
        return [devices.Operation(one.signature, one.is_query) for one in self.functions.values()]

    @exported
    def discover(self, settings: str) -> list[devices.Device]:
        found = self.driver_type.discover(_wire.decode(settings))
        sent = [devices.Device(one.id, _wire.encode(dict(one.settings))) for one in found]
        _host.check("devices", sent, list[devices.Device])
        return sent

    @exported
    def connect(self, device: devices.Device) -> None:
        self.driver = self.driver_type(Device(device.id, _wire.decode(device.settings)))

    @exported
    def ping(self) -> None:
        if not self.driver.ping():
            raise Error("the device does not answer")

    @exported
    def grains(self) -> str:
        return _wire.encode(dict(self.driver.grains()))

    @exported
    def call(self, name: str, arguments: types.Arguments) -> types.Reply:
        return run(self.functions, name, arguments, self.driver)

    def disconnect(self) -> None:
        try:
            if hasattr(self, "driver"):
                exported(self.driver.disconnect)()
        except Err as failure:
            log.warning(f"cannot disconnect: {failure.value.message}")
