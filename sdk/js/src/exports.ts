// Connects a module's exports to the WIT interface of its kind. Only the build imports this.

import "./globals.ts";
import { bind, describe, type Signature } from "./binding.ts";
import type { Device, Driver } from "./device.ts";
import { SaltError } from "./error.ts";
import * as log from "./host/log.ts";
import * as lower from "./host/lower.ts";
import { finished, Outcome, Reply } from "./outcome.ts";
import { traceback } from "./traceback.ts";
import type { Data, Mapping, Value } from "./value.ts";
import { decode, encode, encodeMapping } from "./wire.ts";

export { setOrigins } from "./traceback.ts";

type Arguments = { positional: string; keywords: string };
type DriverClass = {
  new (device: Device): Driver;
  discover(settings: Map<Value, Value>): Iterable<Device<Mapping>>;
};

/** An execution module or a runner. */
export function calls(module: object, signatures: Signature[]) {
  return {
    describe: () => signatures.map(describe),
    call: guarded((name: string, given: Arguments) => reply(run(module, signatures, name, given))),
  };
}

export function states(module: object, signatures: Signature[]) {
  return {
    describe: () => signatures.map(describe),
    apply: guarded((name: string, keywords: string) => {
      const outcome = run(module, signatures, name, { positional: "[]", keywords });
      if (!(outcome instanceof Outcome)) {
        throw new SaltError(
          `the state '${name}' returned no outcome\nhint: return change(), unchanged() or failed()`,
        );
      }
      return {
        verdict: lower.choice(outcome.verdict, ["succeeded", "failed", "pending"]),
        changes: encodeMapping(outcome.changes),
        comment: String(outcome.comment).toWellFormed(),
        extra: encodeMapping(outcome.extra),
      };
    }),
  };
}

/** A proxy, a resource or a cloud. Each world takes the functions that it has. */
export function devices(module: { default: DriverClass }, signatures: Signature[]) {
  let driver: Driver;
  return {
    describe: () =>
      signatures.map((each) => ({ signature: describe(each), isQuery: each.isQuery })),
    discover: guarded((settings: string) => {
      const found = finished(module.default.discover(decodeMap(settings)));
      return Array.from(found, (device) => ({
        id: lower.text(device.id),
        settings: encodeMapping(device.settings),
      }));
    }),
    connect: guarded(({ id, settings }: { id: string; settings: string }) => {
      driver = new module.default({ id, settings: decodeMap(settings) });
    }),
    ping: guarded(() => {
      if (finished(driver.ping()) === false) throw new SaltError("the device does not answer");
    }),
    grains: guarded(() => encodeMapping(finished(driver.grains?.() ?? {}))),
    call: guarded((name: string, given: Arguments) => reply(run(driver, signatures, name, given))),
    disconnect() {
      try {
        finished(driver?.disconnect?.());
      } catch (thrown) {
        log.warning(`cannot disconnect: ${traceback(thrown)}`);
      }
    },
  };
}

class NoSuchFunction extends SaltError {}

/** Not `no-such-function`: the function exists, even if one that it called does not. */
const PASSED_ON = ["invalid-arguments", "denied", "not-found", "already-exists", "timed-out"];

function run(owner: object, signatures: Signature[], name: string, given: Arguments): unknown {
  const signature = signatures.find((each) => each.name === name);
  if (!signature) throw new NoSuchFunction(`there is no function '${name}'`, "no-such-function");
  const positional = decode(given.positional) as Value[];
  const bound = bind(signature.parameters, positional, decodeMap(given.keywords));
  return finished(Reflect.apply(Reflect.get(owner, name), owner, bound));
}

function reply(answer: unknown) {
  const { value, retcode } = answer instanceof Reply ? answer : new Reply(answer as Data);
  return { value: encode(value), retcode: lower.integer(retcode, -(2 ** 31), 2 ** 31 - 1) };
}

function decodeMap(text: string): Map<Value, Value> {
  return decode(text) as Map<Value, Value>;
}

/** Turns every exception into WIT's `error`; any other would be a trap. */
function guarded<Given extends unknown[], Answer>(body: (...given: Given) => Answer) {
  return (...given: Given): Answer => {
    try {
      return body(...given);
    } catch (thrown) {
      if (!(thrown instanceof SaltError)) {
        throw { kind: "failed", message: traceback(thrown).toWellFormed() };
      }
      const isKept = thrown instanceof NoSuchFunction || PASSED_ON.includes(thrown.kind);
      throw { kind: isKept ? thrown.kind : "failed", message: thrown.message.toWellFormed() };
    }
  };
}
