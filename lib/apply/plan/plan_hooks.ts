import type { ManifestTask } from "../input/read_input.ts";
import type { Step } from "./steps.ts";

/** The hooks of an event such as `pre-install`, in Helm's order: by weight, name and kind. */
export function hookSteps(hooks: readonly ManifestTask[], event: string): Step[] {
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  const objects = hooks.filter(({ hook }) => hook?.events.includes(event)).sort((a, b) =>
    (a.hook?.weight ?? 0) - (b.hook?.weight ?? 0) || compare(a.ref.name, b.ref.name) ||
    rankOf(a) - rankOf(b)
  );
  return objects.length > 0 ? [{ type: "hooks", objects, title: `Hooks for ${event}` }] : [];
}

/** Helm takes namesakes in its order of kinds. What matters of that is that a Job's needs come first. */
const KINDS = [
  ...["PriorityClass", "Namespace", "NetworkPolicy", "ServiceAccount", "Secret", "ConfigMap"],
  ...["PersistentVolumeClaim", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding"],
  ...["Role", "RoleBinding", "Service", "Pod", "Deployment", "StatefulSet", "Job"],
];

function rankOf({ ref }: ManifestTask): number {
  return KINDS.includes(ref.kind) ? KINDS.indexOf(ref.kind) : KINDS.length;
}
