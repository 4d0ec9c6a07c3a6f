import { job } from "salt";

/**
 * Greets someone.
 * @param {string} who Whom to greet.
 */
export function hello(who = "world") {
  return `Hello, ${who}`;
}

/**
 * Counts the accepted minions.
 * @param {string} tgt A glob for their ids.
 */
export function count(tgt = "*") {
  const minions = job.call("master.targets", [tgt]);
  return Array.isArray(minions) ? minions.length : 0;
}
