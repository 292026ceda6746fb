import { Buffer } from "node:buffer";
import type { Credentials } from "../endpoint.ts";
import type { Entry } from "./entry.ts";

export function impersonationHeaders(user: Entry): Credentials["headers"] {
  const headers: Credentials["headers"] = {};

  function add(name: string, values: (string | undefined)[]): void {
    const given = values.filter((value) => value !== undefined);
    if (given.some((value) => /\p{Cc}/u.test(value))) {
      throw user.error("a value to impersonate holds a line break or another control character");
    }
    // A header takes one character for each byte.
    const encoded = given.map((value) => Buffer.from(value).toString("latin1"));
    if (given.length > 0) headers[`impersonate-${name}`] = given.length > 1 ? encoded : encoded[0]!;
  }

  add("user", [user.text("as")]);
  add("uid", [user.text("as-uid")]);
  add("group", user.texts("as-groups"));
  const extra = user.section("as-user-extra");
  for (const key of Object.keys(extra?.fields ?? {})) {
    add(`extra-${escapeHeaderName(key)}`, extra!.texts(key));
  }
  if (!user.has("as") && Object.keys(headers).length > 0) {
    throw user.error("as-uid, as-groups and as-user-extra need a user name in the field as");
  }
  return headers;
}

function escapeHeaderName(key: string): string {
  return encodeURIComponent(key.toWellFormed()).replaceAll("(", "%28").replaceAll(")", "%29");
}
