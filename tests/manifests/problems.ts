import assert from "node:assert/strict";
import { formatProblem, InputError } from "../../lib/core/errors.ts";

/** The `InputError` that `action` must end with. */
export async function refusalOf(action: () => unknown): Promise<InputError> {
  try {
    await action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
  assert.fail("Expected an InputError");
}

export async function problemsOf(action: () => unknown): Promise<string[]> {
  return (await refusalOf(action)).problems.map(formatProblem);
}

export const configMap = (name: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
