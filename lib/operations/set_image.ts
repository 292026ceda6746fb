import type { Cluster } from "../cluster/cluster.ts";
import type { Target } from "../cluster/target.ts";
import { check } from "../core/check.ts";
import { InputError, KeelsonError } from "../core/errors.ts";
import { getOwn } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import { alternatives } from "../core/problems.ts";
import { formatRef } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { map, text } from "../core/rules.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { operate, ROLLOUT_OPTIONS, type RolloutOptions } from "./operation.ts";
import { updateStep } from "./update.ts";

// The server stores any text, so a tag that a script left empty would only show as a failed pull.
const IMAGES = map({}, { values: text("an image, such as nginx:1.27", /^\S*[^\s:@/]$/) });

/**
 * Changes the images of containers, init containers included, in a Pod or in any kind that has a pod
 * template, as `kubectl set image` does.
 *
 * @example Roll out a new version
 * ```ts ignore
 * import { connect, setImage } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await setImage(cluster, "deploy/web", { main: "registry.example/web:1.4" }, { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"deploy/web"`, selections or objects.
 * @param images The image for each container's name. `"*"` stands for all that are not named.
 * @param options Waiting for the rollout, a dry run and the like.
 * @returns A result for each object.
 * @throws {InputError} If an image is empty or ends where its tag should be, before any write.
 * @throws {ReportError} If any object lacks one of the containers or failed, or the time ran out.
 */
export async function setImage<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  images: Readonly<Record<string, string>>,
  options: RolloutOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, ROLLOUT_OPTIONS);
  check("images", images ?? null, IMAGES);
  if (Object.keys(images).length === 0) throw new InputError("Give the image of a container");
  const step = updateStep((object) => putImages(object, images), { idempotent: true });
  const what = { verb: "set the image of", targets, needsNewPods: true };
  return await operate(cluster, what, options, step);
}

function putImages(object: KubeObject, images: Readonly<Record<string, string>>): void {
  const { spec, template } = object;
  const pod = ((spec?.jobTemplate?.spec ?? spec)?.template ?? template ?? object).spec;
  const containers: Fields[] = [...pod?.initContainers ?? [], ...pod?.containers ?? []];
  const names = containers.map(({ name }) => name);
  const missing = Object.keys(images).find((name) => name !== "*" && !names.includes(name));
  if (names.length === 0 || missing !== undefined) {
    const why = names.length === 0
      ? "it has no pod template"
      : `it has no container "${missing}"; expected ${alternatives(names)}`;
    throw new KeelsonError(`Cannot set the image of ${formatRef(object)}: ${why}`);
  }
  for (const container of containers) {
    container.image = getOwn(images, container.name) ?? images["*"] ?? container.image;
  }
}
