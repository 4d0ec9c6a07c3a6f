"""A BMC at port 8001 with what the emulator lacks: parts, pages, ETags and a one-time boot."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer


def link(path):
    return {"@odata.id": f"/redfish/v1/{path}"}


boot = {"BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "Cd"}
tree = {
    "": {"Systems": link("Systems")},
    "Systems": {"Members": [link("Systems/1")]},
    "Systems/1": {
        "Id": "1",
        "SerialNumber": "S1",
        "MemorySummary": {"TotalSystemMemoryGiB": 32},
        "Boot": boot,
        "Actions": {"#ComputerSystem.Reset": {"target": "/redfish/v1/reset"}},
        **{name: link(name) for name in ("Processors", "Memory", "EthernetInterfaces", "Storage")},
    },
    "Processors": {"Members": [link("cpu")]},
    "cpu": {"Id": "CPU1", "TotalCores": 8, "TotalThreads": 16, "Status": {"Health": "Warning"}},
    "Memory": {"Members": [link("slot")], "Members@odata.nextLink": "/redfish/v1/Memory?$skip=1"},
    "Memory?$skip=1": {"Members": [link("dimm")]},
    "slot": {"Id": "A1", "Status": {"State": "Absent"}},
    "dimm": {"Id": "A2", "CapacityMiB": 32768, "MemoryDeviceType": "DDR5", "Model": None},
    "Storage": {"Members": [link("raid")]},
    "raid": {"Drives": [link("disk")]},
    "disk": {"Id": "0", "CapacityBytes": 8001563222016, "MediaType": "HDD"},
}


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body=None):
        self.send_response(status)
        self.send_header("ETag", f'"{boot["BootSourceOverrideEnabled"]}"')
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() if body else b"")

    def sent(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def do_GET(self):
        found = tree.get(self.path.removeprefix("/redfish/v1/"))
        self.answer(200 if found else 404, found)

    def do_PATCH(self):
        change = self.sent()["Boot"]
        if self.headers["If-Match"] != f'"{boot["BootSourceOverrideEnabled"]}"':
            return self.answer(412)
        boot.update(change)
        self.answer(204)

    def do_POST(self):
        self.sent()
        if boot["BootSourceOverrideEnabled"] == "Once":
            boot["BootSourceOverrideEnabled"] = "Disabled"
        self.answer(204)


HTTPServer(("127.0.0.1", 8001), Handler).serve_forever()
