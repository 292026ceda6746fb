const VERSIONS = {
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  Job: "batch/v1",
  Thing: "example.com/v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
};

/** An object of a plan, from `Kind/name`. */
export function planned(text: string, annotations?: Record<string, string>, more = {}) {
  const [kind, name] = text.split("/");
  const ref = { apiVersion: VERSIONS[kind] ?? "v1", kind, name, namespace: "shop" };
  return { ref, manifest: { ...ref, metadata: { name, annotations } }, ...more };
}

export function member(name: string) {
  return { groupKind: "ConfigMap", namespace: "shop", name };
}

/** Each step as a line, after a trip through JSON that only plain data survives. */
export function describe(steps): string[] {
  const names = (items = []) => items.map((one) => (one.ref ?? one).name).join(" ");
  return JSON.parse(JSON.stringify(steps)).map((step) =>
    [
      step.type,
      step.until ?? step.event,
      names(step.objects ?? step.members ?? step.add),
      step.drop?.length && `without ${names(step.drop)}`,
    ].filter(Boolean).join(" ")
  );
}
