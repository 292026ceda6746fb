// Admission rules are written last, so a rule that refuses an earlier stage would never be mended.
import { ApiError } from "../../core/errors.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { isAdmissionRule } from "../input/kinds.ts";

const WEBHOOK = /(failed calling|admission) webhook "([^"]+)"/;
const POLICY = /AdmissionPolicy '([^']+)' with binding '([^']+)'/;

/** The server compiles its admission policies anew once a second. */
export const ADMISSION_LAG_MS = 1500;

/** Whether `live` is the webhook configuration, policy or binding behind this refusal. */
export function wasRefusedBy(error: unknown, live: KubeObject): boolean {
  if (!(error instanceof ApiError) || !isAdmissionRule(live)) return false;
  const [, policy, binding] = POLICY.exec(error.message) ?? [];
  const [, , webhook] = WEBHOOK.exec(error.message) ?? [];
  if (live.webhooks) return live.webhooks.some(({ name }: Fields) => name === webhook);
  return live.metadata.name === (live.kind.endsWith("Binding") ? binding : policy);
}

export function isAdmissionRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && (WEBHOOK.test(error.message) || POLICY.test(error.message));
}

/**
 * Whether to write `manifest` ahead of its stage. A webhook that works is not sent to a new server
 * early, since the stages that start that server have not run.
 */
export function mayLiftRefusal(error: ApiError, live: KubeObject, manifest: Manifest): boolean {
  if (!wasRefusedBy(error, live)) return false;
  const isDown = WEBHOOK.exec(error.message)?.[1] === "failed calling";
  const running = serversOf(live);
  return isDown || serversOf(manifest).every((server) => running.includes(server));
}

function serversOf({ webhooks }: Manifest): string[] {
  return (Array.isArray(webhooks) ? webhooks : []).map((webhook) => {
    const { url, service } = webhook?.clientConfig ?? {};
    return url ?? `${service?.namespace}/${service?.name}`;
  });
}
