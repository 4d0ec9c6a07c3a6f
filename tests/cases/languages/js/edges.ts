import type { Data, Value } from "salt";
import { fs, sources, utf8 } from "salt";
import shout from "shout";

export function crash() {
  throw new RangeError("on purpose");
}

export const shown = (value: Value) => sources.render({ text: "{{ value }}" }, "jinja", { value });

export function typed(
  level: "low" | "high" = "low",
  ports: number[] = [],
  owner?: { name: string; uid?: bigint },
  either: string | number = 0,
) {
  return [level, ports, owner, either];
}

export function record(labels: Record<string, Value>) {
  return [Object.keys(labels), labels, "polluted" in {}];
}

export function nested(depth: number) {
  let value: Data = 1;
  for (let level = 0; level < depth; level++) value = [value];
  return value;
}

export const date = () => new Date(0);
export const wrongType = () => fs.read(7 as never);
export const lossy = () => utf8.decodeLossy(Uint8Array.of(0x61, 0xff, 0xc3, 0xa9));
export const packaged = (text: string) => shout(text);
export const clock = () => Date.now() > 1e12;

export function abandoned() {
  const path = `${fs.cacheDirectory()}/half`;
  try {
    fs.write(path, ["first", 7 as never]);
  } catch {}
  return fs.listDirectory(fs.cacheDirectory());
}

function remove(_default: string): never {
  throw _default;
}

export { remove as delete };

export function drawsAnew() {
  const path = `${fs.cacheDirectory()}/drawn`;
  const [before, drawn] = [fs.readTextIfExists(path), String(Math.random())];
  fs.write(path, drawn);
  return drawn !== before;
}

export function readsOften() {
  const path = `${fs.cacheDirectory()}/often`;
  fs.write(path, "x");
  return Array.from({ length: 5000 }, () => fs.open(path).text()).join("").length;
}
