import { change, failed, fs, unchanged } from "salt";

export function kept(name: string) {
  const path = `${fs.cacheDirectory()}/kept`;
  const old = fs.readTextIfExists(path);
  if (old === name) return unchanged(`${name} is kept`);
  return change({
    changes: { old, new: name },
    would: `${name} would be kept`,
    did: `Kept ${name}`,
    apply: () => fs.write(path, name),
  });
}

export function broken(name: string) {
  return failed(`${name} is broken`);
}
