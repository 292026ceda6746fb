// Fields that a manifest may set, but which a controller then manages: replicas and CA bundles.
import type { Fields, Manifest } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { type FieldPath, ownersAt, valueAt } from "./field_path.ts";

/** How to tell our values from others': by what we applied last, or by our field manager. */
export type Writer = { last: Manifest } | { manager: string };

const webhookBundles = ({ webhooks }: Manifest): FieldPath[] =>
  (Array.isArray(webhooks) ? webhooks : [])
    .map((webhook) => ["webhooks", { name: webhook?.name }, "clientConfig", "caBundle"]);

const CA_BUNDLES = new Map<string, (desired: Manifest) => FieldPath[]>([
  ["MutatingWebhookConfiguration.admissionregistration.k8s.io", webhookBundles],
  ["ValidatingWebhookConfiguration.admissionregistration.k8s.io", webhookBundles],
  [
    "CustomResourceDefinition.apiextensions.k8s.io",
    () => [["spec", "conversion", "webhook", "clientConfig", "caBundle"]],
  ],
  [
    "APIService.apiregistration.k8s.io",
    ({ spec }) => spec?.service && !spec.insecureSkipTLSVerify ? [["spec", "caBundle"]] : [],
  ],
]);

// The last is a newline in base64, the placeholder of many operators' manifests.
const BLANKS: unknown[] = [null, "", "Cg=="];

/**
 * The fields that other writers have taken over, wherever `desired` blanks them or, with `"all"`,
 * also leaves them out. A value of our own can still be removed.
 */
export function takenOver(
  desired: Manifest,
  live: Manifest,
  where: "all" | "blanked",
  writer: Writer,
): FieldPath[] {
  const isForeign = (path: FieldPath): boolean =>
    "last" in writer
      ? valueAt(writer.last, path) !== valueAt(live, path)
      : ownersAt(live, path).some(({ manager }) => manager !== writer.manager);
  const bundles = CA_BUNDLES.get(groupKindOf(desired))?.(desired).filter(isForeign) ?? [];
  return [...bundles, ...scaledCounts(live, writer)].filter((path) => {
    const own = valueAt(desired, path);
    return own === undefined ? where === "all" : BLANKS.includes(own);
  });
}

/** What was written through `scale`, wherever the kind keeps it, or a count that has moved. */
function scaledCounts(live: Manifest, writer: Writer): FieldPath[] {
  const applied = "last" in writer ? writer.last.spec?.replicas : undefined;
  const scalers = ownersAt(live, ["spec"]).filter((owner) => owner.subresource === "scale");
  const paths = scalers.flatMap(({ fieldsV1 = {} }) => leavesOf(fieldsV1));
  if (typeof applied === "number" && applied !== live.spec?.replicas) {
    paths.push(["spec", "replicas"]);
  }
  return paths;
}

function leavesOf(owned: Fields): string[][] {
  const names = Object.keys(owned).filter((key) => key.startsWith("f:"));
  if (names.length === 0) return [[]];
  return names.flatMap((key) => leavesOf(owned[key]).map((rest) => [key.slice(2), ...rest]));
}
