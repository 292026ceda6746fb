import type { Run } from "../../run/run.ts";
import { isUnserved } from "../../cluster/read.ts";
import { type NamedScope, objectPath, refOfScope } from "../../cluster/resource.ts";
import { sleep } from "../../core/deadline.ts";
import { ApiError, hasStatus, KeelsonError, messageOf } from "../../core/errors.ts";
import { formatRef } from "../../core/ref.ts";
import { backoffMs, pauseAfter } from "../../core/retry.ts";
import { isOutcomeUnknown } from "../../core/transient.ts";
import { instanceScope, type Machine, readMachine } from "./machine.ts";
import type { Verb } from "./verb.ts";

const SUBRESOURCES = "subresources.kubevirt.io/v1";
const MOST_ATTEMPTS = 4;
const NOT_INSTALLED = `The cluster has KubeVirt's CRDs, but nothing serves ${SUBRESOURCES}: ` +
  "install KubeVirt itself, or check that its virt-api is running";

export interface Request {
  run: Run;
  scope: NamedScope;
  verb: Verb;
  before: Machine;
  dryRun?: boolean;
}

export interface Answer {
  changed: boolean;
  warnings: string[];
}

/** Asks KubeVirt for a change of state, unless the VM is known to need none. */
export async function perform(request: Request): Promise<Answer> {
  const { run, scope, verb, before, dryRun } = request;
  const wasMet = verb.isMet?.(before) ?? false;
  // With no status, no controller may ever come, and only a request finds that out.
  if (wasMet && before.vm.status) return { changed: false, warnings: [] };
  if (verb.flips && before.strategy === "WaitAsReceiver") {
    // KubeVirt would accept the request and do nothing.
    const why = "it is waiting to receive a migration; change its run strategy first";
    throw new KeelsonError(cannot(request, why));
  }

  let mayHaveActed = false;
  for (let attempt = 1;; attempt++) {
    try {
      return { changed: !wasMet, warnings: await send(request) };
    } catch (error) {
      const isLost = !dryRun && isOutcomeUnknown(error) && !isQueueTaken(error);
      if (isLost && !verb.isMet) return await confirm(request, error);

      // Once a reply is lost, the VM has the last word, whatever a resend is answered.
      mayHaveActed ||= isLost;
      const refusal = finalRefusal(error);
      if (refusal && !mayHaveActed) throw refusal;
      const now = await readMachine(run, scope);
      if (verb.isMet?.(now) || (mayHaveActed && verb.hasBegun?.(before, now))) {
        return { changed: mayHaveActed && !wasMet, warnings: [] };
      }
      if (refusal) throw refusal;
      const obstacle = verb.obstacle(now) ?? verb.explain?.(error);
      if (obstacle || attempt === MOST_ATTEMPTS || hasStatus(error, 403, 404)) {
        throw reworded(error, cannot(request, obstacle ?? messageOf(error)));
      }
      // KubeVirt also answers 409 when its own write loses a race with its controller.
      await pauseAfter(error, backoffMs(attempt), run.options);
    }
  }
}

async function send({ run, scope, verb, dryRun }: Request): Promise<string[]> {
  const owner = verb.name.endsWith("pause") ? instanceScope(scope) : scope;
  const resource = { ...owner.resource, apiVersion: SUBRESOURCES };
  const { warnings } = await run.cluster.request(objectPath({ ...owner, resource }, verb.name), {
    method: "PUT",
    // These routes declare no response type, and read a dry run from the body alone.
    accept: "*/*",
    body: { ...verb.body, dryRun: dryRun ? ["All"] : undefined },
    retry: "refused",
    signal: run.options.signal,
    onEvent: run.options.onEvent,
  });
  return warnings;
}

/** A request that must not happen twice is never sent again, since the first may yet arrive. */
async function confirm(request: Request, error: unknown): Promise<Answer> {
  const { run, scope, verb, before } = request;
  const obstacle = verb.obstacle(before);
  if (obstacle) throw reworded(error, cannot(request, obstacle));
  for (let look = 1; look <= MOST_ATTEMPTS; look++) {
    if (look > 1) await sleep(backoffMs(look - 1), run.options.signal);
    const now = await readMachine(run, scope);
    if (verb.hasBegun?.(before, now)) return { changed: true, warnings: [] };
  }
  const why = `${messageOf(error)}; no ${verb.name} has begun, and the request was not sent ` +
    "again in case it still arrives: check the VM, then repeat the call";
  throw reworded(error, cannot(request, why));
}

/** What to throw for a failure that neither another try nor the state of the VM would change. */
function finalRefusal(error: unknown): unknown {
  if (isUnserved(error)) return reworded(error, NOT_INSTALLED);
  return isOutcomeUnknown(error) || isAboutState(error) ? undefined : error;
}

/** A 500 that is a plain refusal: someone else's request came first. */
function isQueueTaken(error: unknown): boolean {
  return hasStatus(error, 500) && error.message.includes("already underway");
}

/** A refusal that the state of the VM may explain, as it does not a missing permission. */
function isAboutState(error: unknown): boolean {
  return hasStatus(error, 403, 404, 409) && !/User ".*" cannot /.test(error.message);
}

export function cannot({ verb, scope }: Pick<Request, "verb" | "scope">, why: string): string {
  return `Cannot ${verb.name} ${formatRef(refOfScope(scope))}: ${why}`;
}

/** A refusal keeps its status, for callers that branch on it. */
export function reworded(cause: unknown, message: string): KeelsonError {
  return cause instanceof ApiError
    ? new ApiError(message, cause, { cause })
    : new KeelsonError(message, { cause });
}
