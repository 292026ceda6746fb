import { mapConcurrently } from "../../core/concurrency.ts";
import { hasStatus, KeelsonError } from "../../core/errors.ts";
import { DEFAULT_CONCURRENCY } from "../../run/run.ts";
import { isBuiltIn } from "../../wait/readiness.ts";
import type { CheckStep } from "../plan/steps.ts";
import { isAdmissionRefusal } from "../write/admission.ts";
import type { Execution, Writing } from "./execution.ts";
import { previewerOf } from "./occasion.ts";

/**
 * Fails each object that the server finds invalid, so that a typo in a late wave is not met after a
 * migration has run. Earlier steps may yet change a CRD or a webhook, so those refusals are left.
 */
export async function checkObjects(
  execution: Execution & Writing,
  { objects, hasHooks }: CheckStep,
): Promise<void> {
  const preview = previewerOf(execution);
  await mapConcurrently(
    objects.filter(({ ref }) => isBuiltIn(ref)),
    DEFAULT_CONCURRENCY,
    (task) =>
      preview(task).catch((error) => {
        if (!(error instanceof KeelsonError)) throw error;
        const { message } = error;
        if (!hasStatus(error, 400, 422) || isAdmissionRefusal(error)) return;
        // A chart's hook may delete what cannot be changed in place.
        if (hasHooks && /^Cannot change|already allocated/.test(message)) return;
        return execution.run.handle([task], () => Promise.reject(error));
      }),
  );
}
