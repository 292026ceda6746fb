import { type Buffer, isUtf8 } from "node:buffer";
import { checked } from "../core/check.ts";
import { throwIfProblems } from "../core/errors.ts";
import { setOwn } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import { Problems } from "../core/problems.ts";
import { appendHash } from "../manifests/append_hash.ts";
import { readContents } from "./contents.ts";
import {
  type BuildConfigMapOptions,
  buildOptionsRule,
  type BuildSecretOptions,
} from "./options.ts";

/**
 * Builds a ConfigMap as `kubectl create configmap` does. A value that is not UTF-8 goes into
 * `binaryData`.
 *
 * @example Text and bytes
 * ```ts
 * import { buildConfigMap } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const settings = await buildConfigMap({
 *   name: "settings",
 *   literals: { mode: "fast", icon: new Uint8Array([0xff, 0x00]) },
 * });
 * assert.deepEqual([settings.data, settings.binaryData], [{ mode: "fast" }, { icon: "/wA=" }]);
 * ```
 *
 * @param options The name, and where the values come from.
 * @returns A manifest for `apply`.
 * @throws {InputError} With every bad name, bad or repeated key and unreadable file, or if the
 * values pass 1 MiB.
 */
export function buildConfigMap(options: BuildConfigMapOptions): Promise<KubeObject> {
  return build(
    "ConfigMap",
    options,
    (bytes) => isUtf8(bytes) ? ["data", "utf8"] : ["binaryData", "base64"],
  );
}

/**
 * Builds a Secret as `kubectl create secret generic` does.
 *
 * @example A password
 * ```ts
 * import { buildSecret } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const login = await buildSecret({ name: "login", literals: { password: "open sesame" } });
 * assert.equal(atob(login.data.password), "open sesame");
 * ```
 *
 * @param options The name, the type, and where the values come from.
 * @returns A manifest for `apply`. It holds the real values.
 * @throws {InputError} With every bad name, bad or repeated key and unreadable file, or if the
 * values pass 1 MiB. No message quotes a value.
 */
export function buildSecret(options: BuildSecretOptions): Promise<KubeObject> {
  return build("Secret", options, () => ["data", "base64"]);
}

async function build(
  kind: "ConfigMap" | "Secret",
  options: BuildSecretOptions,
  place: (bytes: Buffer) => [field: string, encoding: "utf8" | "base64"],
): Promise<KubeObject> {
  const mistakes = new Problems();
  const rule = buildOptionsRule(kind, options?.appendHash === true);
  const usable = checked(options ?? {}, rule, [], mistakes) ?? {};
  const problems = mistakes.all.map(({ message }) => ({ message }));
  const contents = await readContents(usable, problems);
  throwIfProblems(problems);

  const { name, namespace, labels = {}, type, immutable } = options;
  const object: KubeObject = { apiVersion: "v1", kind, metadata: { name } };
  if (namespace) object.metadata.namespace = namespace;
  if (Object.keys(labels).length > 0) object.metadata.labels = { ...labels };
  if (type) object.type = type;
  if (immutable) object.immutable = true;
  for (const [key, bytes] of contents) {
    const [field, encoding] = place(bytes);
    setOwn(object[field] ??= {}, key, bytes.toString(encoding));
  }
  return options.appendHash ? appendHash(object) : object;
}
