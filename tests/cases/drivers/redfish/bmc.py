"""sushy-tools' emulator with two servers, whose power changes after one second, not eleven."""

import random

import bcrypt
from sushy_tools.emulator.main import app

random.randint = lambda least, most: least
with open("users", "wb") as users:
    users.write(b"admin:" + bcrypt.hashpw(b"bmc-secret", bcrypt.gensalt(4)))
systems = [
    {
        "uuid": f"00000000-0000-4000-8000-00000000000{n}",
        "name": f"server{n}",
        "power_state": "Off",
        "nics": [{"mac": f"02:00:00:00:00:0{n}"}],
    }
    for n in (1, 2)
]
settings = {"FAKE_DRIVER": True, "FAKE_SYSTEMS": systems, "AUTH_FILE": "users", "STATE_DIR": "bmc"}
app.configure(extra_config={f"SUSHY_EMULATOR_{key}": value for key, value in settings.items()})
app.run("127.0.0.1", 8443, ssl_context=("site.pem", "site.key"), threaded=False)
