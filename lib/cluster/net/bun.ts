import { ConnectionError } from "../../core/errors.ts";

export const isBun = "Bun" in globalThis;

export function notOnBun(action: string): ConnectionError {
  return new ConnectionError(`Cannot ${action} under Bun: run the script with Deno or Node`);
}
