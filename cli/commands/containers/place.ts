import type { PodTarget } from "../../../lib/containers/pick_pod.ts";
import { InputError } from "../../../lib/core/errors.ts";

/** A path in a container, as `cp` takes it. */
export interface Place {
  target: PodTarget;
  path: string;
}

/** Before a slash, any other word is a namespace, as in kubectl. So is a plural, such as `jobs`. */
const KIND = /^(po|pod|svc|service|deploy|deployment|sts|ds|rs|(stateful|daemon|replica)set|job)$/i;

/** `undefined` for a local path. One that holds a colon is told by its start: `./`, `/` or `C:\`. */
export function readPlace(word: string): Place | undefined {
  const [, owner, path] = /^([a-z\d][^:\\]*):(?!\\)(.*)$/is.exec(word) ?? [];
  if (owner === undefined) return undefined;
  const names = owner.split("/");
  if (!path || names.length > 3 || names.includes("")) {
    throw new InputError(
      `Cannot read "${word}": expected POD:PATH or KIND/NAME:PATH, or ./ before a local path`,
    );
  }
  const name = names.pop();
  const kind = names.length === 2 || KIND.test(names[0] ?? "") ? names.pop() : undefined;
  return { target: { kind, name, namespace: names[0] }, path };
}
