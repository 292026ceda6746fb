import type { Fields } from "../core/object.ts";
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

/** Ports, keyed by `number` and protocol. The server also wants names and `outer` numbers unique. */
export function ports(number: string, outer: string, members: Record<string, Shape>): Shape {
  const onOuterPort = (port: Fields): string =>
    `${port.hostIP ?? ""}:${port[outer]}/${port.protocol || "TCP"}`;
  return keyedBy(
    [number, "protocol"],
    struct({ ...omitted("", "name"), ...omitted(0, outer), protocol: PROTOCOL, ...members }, {
      displaces: (ours, foreign, history) =>
        (history === "lost" && ours[number] === foreign[number]) ||
        (!!ours[outer] && onOuterPort(ours) === onOuterPort(foreign)) ||
        (ours.name && foreign.name
          ? ours.name === foreign.name
          // Only a Service's sole port may have no name.
          : number === "port" && history !== "live"),
    }),
  );
}
