import { SaltError } from "salt";

/** @import { Device, Driver, Integer } from "salt" */

/** @implements {Driver} */
export default class Lamp {
  /**
   * Connects.
   * @param {Device} device
   */
  constructor({ id, settings }) {
    this.id = id;
    this.level = Number(settings.get("level") ?? 0);
  }

  ping() {
    return true;
  }

  grains() {
    return { model: "lamp", serial: this.id };
  }

  /**
   * Says how bright the lamp is.
   * @query
   */
  "{{name}}.level"() {
    return this.level;
  }

  /**
   * Sets how bright the lamp is.
   * @param {Integer} level From 0 to 100.
   */
  "{{name}}.dim"(level) {
    if (level < 0 || level > 100) {
      throw new SaltError("the level must be from 0 to 100", "invalid-arguments");
    }
    const old = this.level;
    this.level = level;
    return { old, new: level };
  }
}
