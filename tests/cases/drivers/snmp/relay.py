"""A bad network before the agent: each true reply comes after ones that are not to be taken."""

import socket

SIGNED, UNSIGNED = b"\x04\x01\x01\x02\x01\x03", b"\x04\x01\x00\x02\x01\x03"

front, agent = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
front.bind(("127.0.0.1", 1161))
earlier, seen = {}, set()
while True:
    request, client = front.recvfrom(65535)
    if b"to be lost" in request and request not in seen:
        seen.add(request)
        continue
    agent.sendto(request, ("127.0.0.1", 161))
    reply = agent.recv(65535)
    altered = reply.replace(b"A test switch", b"A fake switch")
    wrong = [b"", reply[:-3], b"\x30\x80" * 500, earlier.get(client, b"")]
    for datagram in [
        *wrong,
        altered.replace(SIGNED, UNSIGNED) if altered != reply else b"",
        altered,
        reply,
    ]:
        front.sendto(datagram, client)
    earlier[client] = reply
