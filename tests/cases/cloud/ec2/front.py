"""moto's EC2 on 127.0.0.1:5000, behind what moto lacks: signatures, small pages and faults.

Each line of ./faults is `ACTION FAULT`, and is used up by the next request for that action.
Each request is added to ./requests. Every instance has the address 127.0.0.1.
"""

import logging
import os
import re
import threading
import time
from pathlib import Path
from urllib.parse import urlencode

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

MOTO, FAULTS, LOCK = create_backend_app("ec2"), Path("faults"), threading.Lock()


def error(status, code):
    errors = f"<Errors><Error><Code>{code}</Code><Message>A &amp; B</Message></Error></Errors>"
    return Response(f"<Response>{errors}</Response>", status)


def is_signed(request, body):
    pattern = r"Credential=\w+/\d+/([\w-]+)/ec2/aws4_request, SignedHeaders=(\S+), Signature=(\w+)"
    region, names, signature = re.search(pattern, request.headers["authorization"]).groups()
    headers = {name: request.headers[name] for name in names.split(";")}
    copy = AWSRequest("POST", request.url, headers, body)
    copy.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials("any", "right/secret+key"), "ec2", region)
    text = signer.string_to_sign(copy, signer.canonical_request(copy))
    return signer.signature(text, copy) == signature


def take_fault(action):
    lines = FAULTS.read_text().splitlines() if FAULTS.exists() else []
    line = next((line for line in lines if line.startswith(f"{action} ")), None)
    if line:
        lines.remove(line)
        FAULTS.write_text("".join(f"{rest}\n" for rest in lines))
    return line and line.split()[1]


@Request.application
def front(request):
    body = request.get_data()
    fields = request.form.to_dict()
    with LOCK:
        with open("requests", "a") as log:
            log.write(" ".join(f"{key}={value}" for key, value in fields.items()) + "\n")
        if not is_signed(request, body):
            return error(401, "AuthFailure")
        if request.headers.get("x-amz-security-token", "fresh") != "fresh":
            return error(400, "RequestExpired")
        match fault := take_fault(fields["Action"]):
            case "throttle":
                return error(503, "RequestLimitExceeded")
            case "refuse":
                return error(400, "Refused")
            case "page":
                return Response("<html>Log in</html>")
            case "redirect":
                return Response("", 302, {"location": "/elsewhere"})
        if fields["Action"] == "DescribeInstances":
            fields["MaxResults"] = "2"
        headers = {name: request.headers[name] for name in ("authorization", "content-type")}
        reply = Client(MOTO).post("/", data=urlencode(fields), headers=headers)
    if fault == "lose":
        return error(500, "InternalError")
    if fault == "hold":
        Path("held").touch()
        while Path("held").exists():
            time.sleep(0.02)
    return Response(
        re.sub("<ipAddress>[^<]+", "<ipAddress>127.0.0.1", reply.text), reply.status_code
    )


logging.disable(logging.INFO)
server = make_server("127.0.0.1", 5000, front, threaded=True)
Path("ready").touch()
server.serve_forever()
