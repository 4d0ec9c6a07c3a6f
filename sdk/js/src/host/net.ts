// TCP and UDP. A host needs `connect`.

import sockets from "salt:module/sockets@1.0.0";
import { checked } from "../error.ts";
import { bytes, type Content, choice, integer, number, text } from "./lower.ts";

export interface Options {
  protocol?: "tcp" | "udp";
  /** Seconds that connecting, and each later call, may take: 60 by default. */
  timeout?: number;
}

/** `using` closes it. */
export interface Connection extends Disposable {
  /** A dry run refuses it. */
  send(content: Content): void;
  /** What has arrived, up to `limit` bytes, or one datagram. None at all is the end. */
  receive(limit?: number): Uint8Array;
}

/** `name` is the network interface, such as `eth0`. */
export type InterfaceAddress = {
  name: string;
  address: string;
  prefixLength: number;
  broadcast: string | null;
};

export function connect(host: string, port: number, options: Options = {}): Connection {
  const protocol = choice(options.protocol ?? "tcp", ["tcp", "udp"]);
  const timeout = number(options.timeout ?? 60);
  const handle = checked(() =>
    sockets.connect(protocol, text(host), integer(port, 0, 65535), timeout),
  );
  return {
    send: (content) => checked(() => handle.send(bytes(content))),
    receive: (limit = 65536) => checked(() => handle.receive(integer(limit))),
    [Symbol.dispose]: () => handle[Symbol.dispose](),
  };
}

/** The IP addresses of a name. */
export function resolve(host: string): string[] {
  return checked(() => sockets.resolve(text(host)));
}

/** The machine's own IP addresses. */
export function localAddresses(): InterfaceAddress[] {
  return checked(() => sockets.localAddresses());
}
