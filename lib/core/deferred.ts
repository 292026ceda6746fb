import type { Untyped } from "./object.ts";
import { inheritOrigin } from "./origin.ts";
import { checkRuntime } from "./runtime.ts";

/**
 * Stands for an async function of a module that loads on the first call. Deno spends a third of a
 * millisecond on each module, which would double the start of a script that needs few of them.
 * Mark each use as pure, or a bundle keeps every module.
 */
export function deferred<Module, Name extends keyof Module>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] {
  let module: Untyped;
  return named(name, async (...args: unknown[]) => {
    if (!module) {
      checkRuntime();
      // The caller may change its options for the next call, while this one is still loading.
      args = args.map(shallowCopy);
      module = await load();
    }
    return await module[name](...args);
  });
}

/** The same for an async generator, which reads its arguments only when it is iterated. */
export function deferredGenerator<Module, Name extends keyof Module>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] {
  return named(name, async function* (...args: unknown[]) {
    yield* (await load() as Untyped)[name](...args);
  });
}

function named(name: PropertyKey, call: object): Untyped {
  return Object.defineProperty(call, "name", { value: name });
}

function shallowCopy(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice();
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return inheritOrigin({ ...value }, value);
}
