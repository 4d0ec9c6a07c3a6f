// Users and groups, as every user of the machine can see them.

import host from "salt:module/accounts@1.0.0";
import { checked } from "../error.ts";
import { integer, text } from "./lower.ts";

export type User = {
  name: string;
  uid: number;
  gid: number;
  gecos: string;
  home: string;
  shell: string;
};

export type Group = { name: string; gid: number; members: string[] };

function account(key: string | number) {
  return typeof key === "string"
    ? { tag: "name", val: text(key) }
    : { tag: "id", val: integer(key) };
}

export function findUser(nameOrId: string | number): User | null {
  return checked(() => host.findUser(account(nameOrId)));
}

export function findGroup(nameOrId: string | number): Group | null {
  return checked(() => host.findGroup(account(nameOrId)));
}

/** The ids of every group that a user is in. */
export function groupsOf(user: string): number[] {
  return Array.from(checked(() => host.groupsOf(text(user))));
}

/** The ids that Saltern runs as. */
export function ownIds(): { uid: number; gid: number } {
  const [uid, gid] = host.ownIds();
  return { uid, gid };
}
