import { SaltError } from "salt";

/** @import { Device, Value } from "salt" */

/** A cloud that exists only in memory. Each public method is an operation. */
export default class Lab {
  /** @type {Map<string, Record<string, Value>>} */
  machines = new Map();

  /**
   * Connects. A real driver would keep the provider's endpoint and credentials.
   * @param {Device} provider
   */
  constructor({ settings }) {
    this.location = String(settings.get("location") ?? "here");
  }

  /**
   * Lists the machines by name.
   * @query
   */
  list_nodes() {
    return this.machines;
  }

  /**
   * Lists what a profile's `image` may be.
   * @query
   */
  avail_images() {
    return { debian: { id: "debian" } };
  }

  /**
   * Lists what a profile's `size` may be.
   * @query
   */
  avail_sizes() {
    return { small: { id: "small" } };
  }

  /**
   * Lists what `location` may be.
   * @query
   */
  avail_locations() {
    return { [this.location]: { id: this.location } };
  }

  /**
   * Asks for a machine, and returns it without waiting for it to start.
   * @param {string} name
   * @param {string} token The same when a request is repeated.
   * @param {Record<string, Value>} settings The machine's profile, over its provider's config.
   */
  create(name, token, settings) {
    const known = this.machines.get(name);
    if (known) {
      if (known.id !== token) throw new SaltError(`${name} already exists`);
      return known;
    }
    if (settings.image !== "debian") {
      // This kind of error tells salt-cloud that nothing was created.
      throw new SaltError("the image must be debian", "invalid-arguments");
    }
    const machine = {
      id: token,
      image: "debian",
      size: "small",
      state: "running",
      private_ips: [],
      public_ips: settings.ssh_host ? [settings.ssh_host] : [],
    };
    this.machines.set(name, machine);
    return machine;
  }

  /**
   * Destroys a machine.
   * @param {string} name
   */
  destroy(name) {
    if (!this.machines.delete(name)) throw new SaltError(`there is no machine ${name}`);
    return true;
  }
}
