import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import { type NamedScope, refOfScope } from "./resource.ts";

/** Refuses a patch of which the server would drop a part, and yet answer with success. */
export function refuseIgnoredPart(scope: NamedScope, body: Fields, subresource?: string): void {
  const ignored = subresource === "status" ? "spec" : "status";
  if (!scope.resource.subresources.includes("status") || !touches(body, ignored)) return;
  throw new InputError(
    `The server ignores ${ignored} in this patch of ${formatRef(refOfScope(scope))}: ` +
      `patch it ${ignored === "spec" ? "without" : "with"} the subresource status`,
  );
}

function touches(body: Fields, field: string): boolean {
  if (!Array.isArray(body)) return Object.keys(body[field] ?? {}).length > 0;
  return body.some((step) => step?.op !== "test" && `${step?.path}/`.startsWith(`/${field}/`));
}
