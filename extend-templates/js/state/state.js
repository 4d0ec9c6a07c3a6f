import { change, fs, unchanged } from "salt";

/**
 * Keeps a greeting in the module's cache.
 * @param {string} name Whom to greet.
 */
export function greeted(name) {
  const path = `${fs.cacheDirectory()}/greeting`;
  const old = fs.readTextIfExists(path);
  const greeting = `Hello, ${name}`;
  if (old === greeting) return unchanged(`${name} is greeted`);
  return change({
    changes: { old, new: greeting },
    would: `${name} would be greeted`,
    did: `Greeted ${name}`,
    apply: () => fs.write(path, greeting),
  });
}
