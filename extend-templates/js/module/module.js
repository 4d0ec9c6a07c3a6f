/**
 * Greets someone.
 * @param {string} who Whom to greet.
 */
export function hello(who = "world") {
  return `Hello, ${who}`;
}
