import {
  defaultsTo,
  inline,
  keyedBy,
  omitted,
  QUANTITY_MAP,
  type Shape,
  STRING_MAP,
  STRING_SET,
  struct,
} from "./shape.ts";

export const METADATA: Shape = inline({
  ...omitted("", "name", "namespace", "generateName"),
  labels: STRING_MAP,
  annotations: STRING_MAP,
  finalizers: STRING_SET,
  ownerReferences: keyedBy(["uid"]),
}, { shared: true });

export const LABEL_SELECTOR: Shape = struct({ matchLabels: STRING_MAP });

export const PROTOCOL: Shape = defaultsTo("TCP");

export const RESOURCES: Shape = inline({ limits: QUANTITY_MAP, requests: QUANTITY_MAP });

export const CLAIM_SPEC: Shape = inline({
  ...omitted("", "volumeName"),
  resources: RESOURCES,
  selector: LABEL_SELECTOR,
  volumeMode: defaultsTo("Filesystem"),
});

export const TOLERATIONS: Shape = struct(omitted("", "key", "operator", "value", "effect"));
