// HTTP and HTTPS. The URL's host needs `connect`, and so does that of each redirect.

import host from "salt:module/http@1.0.0";
import { checked } from "../error.ts";
import * as lower from "./lower.ts";
import { Reader } from "./reader.ts";

export interface Options {
  /** A dry run refuses all but `GET`, which is the default, `HEAD` and `OPTIONS`. */
  method?: string;
  headers?: lower.Pairs;
  body?: lower.Content;
  /** The machine's certificate authorities by default; or only some, as PEM; or any server. */
  trust?: "system" | { certificates: string } | "anyone";
  /** Seconds that the server may stay silent: 60 by default. */
  timeout?: number;
}

export interface Response {
  status: number;
  headers: [string, string][];
  body: Reader;
}

/** A status such as 404 is no error. */
export function send(url: string, options: Options = {}): Response {
  const { method = "GET", headers = [], body = "", trust = "system", timeout = 60 } = options;
  const request = {
    method: lower.text(method),
    url: lower.text(url),
    headers: lower.pairs(headers),
    body: lower.bytes(body),
    trust:
      typeof trust === "string"
        ? { tag: lower.choice(trust, ["system", "anyone"]) }
        : { tag: "certificates", val: lower.text(trust.certificates) },
    timeout: lower.number(timeout),
  };
  const response = checked(() => host.send(request));
  return { ...response, body: new Reader(response.body) };
}
