// What proxy, resource and cloud modules drive.

import type { Mapping, Value } from "./value.ts";

export interface Device<Settings extends Mapping = Map<Value, Value>> {
  /** What the device is targeted by, or a cloud provider's name. */
  id: string;
  /** Its address, its credentials and whatever else the operator gave for it. */
  settings: Settings;
}

/**
 * The default export of a proxy or resource module. Its constructor takes the `Device` and
 * connects; each method with a name such as `"pkg.install"` is an operation. A resource's class
 * also has `static discover(settings)`, which returns its devices.
 */
export interface Driver {
  /** Throws, or returns false, unless the device answers. */
  ping(): unknown;
  grains?(): Mapping;
  disconnect?(): void;
}
