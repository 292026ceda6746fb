import type { Fields, Manifest } from "../../lib/core/object.ts";
import { configMap, object } from "../merge/fixtures.ts";

export interface Case {
  /** Applied by the tool under test, or if `created` made with no last-applied record. */
  first: Manifest;
  created?: boolean;
  /** A strategic merge patch by another writer. */
  foreign?: Fields;
  /** Applied next. @default first */
  second?: Manifest;
  look: (live: Fields) => unknown;
  expected: unknown;
  /** Where kubectl is right, the whole object must also come out as kubectl leaves it. */
  kubectl: "right" | "wrong";
}

const dns = (...protocols: string[]) =>
  object("v1", "Service", {
    spec: {
      clusterIP: "None",
      ports: protocols.map((protocol) => ({
        name: protocol.toLowerCase(),
        port: 53,
        protocol,
      })),
    },
  });
const protocols = (live: Fields) => live.spec.ports?.map(({ protocol }: Fields) => protocol);
const secret = (stringData: Fields) => object("v1", "Secret", { stringData });
const budget = (minAvailable: number, matchLabels: Fields) =>
  object("policy/v1", "PodDisruptionBudget", { spec: { minAvailable, selector: { matchLabels } } });

export const OBJECT_CASES: Record<string, Case> = {
  "keeps one port number under two protocols": {
    first: dns("TCP", "UDP"),
    look: protocols,
    expected: ["TCP", "UDP"],
    kubectl: "right",
  },
  "takes a port with no protocol for TCP": {
    first: object("v1", "Service", { spec: { clusterIP: "None", ports: [{ port: 53 }] } }),
    second: dns("TCP"),
    look: (live) => live.spec.ports.map(({ name }: Fields) => name),
    expected: ["tcp"],
    kubectl: "right",
  },
  "adds UDP beside TCP": {
    first: dns("TCP"),
    second: dns("TCP", "UDP"),
    look: protocols,
    expected: ["TCP", "UDP"],
    kubectl: "wrong",
  },
  "removes UDP and keeps TCP": {
    first: dns("TCP", "UDP"),
    second: dns("TCP"),
    look: protocols,
    expected: ["TCP"],
    kubectl: "wrong",
  },
  "keeps a foreign finalizer": {
    first: configMap({ a: "1" }, { finalizers: ["example.com/own"] }),
    foreign: { metadata: { finalizers: ["example.com/foreign"] } },
    second: configMap({ a: "2" }, { finalizers: ["example.com/own"] }),
    look: (live) => live.metadata.finalizers.toSorted(),
    expected: ["example.com/foreign", "example.com/own"],
    kubectl: "right",
  },
  "removes a key dropped from stringData": {
    first: secret({ a: "1", b: "2" }),
    second: secret({ a: "1" }),
    look: (live) => live.data,
    expected: { a: btoa("1") },
    kubectl: "wrong",
  },
  "creates no key for a null": {
    first: configMap({ a: "1", b: null }),
    look: (live) => live.data,
    expected: { a: "1" },
    kubectl: "right",
  },
  "deletes a foreign key for a null": {
    first: configMap({ a: "1" }),
    foreign: { data: { b: "2" } },
    second: configMap({ a: "1", b: null }),
    look: (live) => live.data,
    expected: { a: "1" },
    kubectl: "right",
  },
  "keeps foreign annotations when its own are dropped": {
    first: configMap({ a: "1" }, { annotations: { own: "1" } }),
    foreign: { metadata: { annotations: { foreign: "1" } } },
    second: configMap({ a: "1" }),
    look: ({ metadata: { annotations } }) => [annotations.own, annotations.foreign],
    expected: [undefined, "1"],
    kubectl: "right",
  },
  "keeps foreign labels when its own are dropped": {
    first: configMap({ a: "1" }, { labels: { own: "1" } }),
    foreign: { metadata: { labels: { foreign: "1" } } },
    second: configMap({ a: "1" }),
    look: (live) => live.metadata.labels,
    expected: { foreign: "1" },
    kubectl: "wrong",
  },
  "replaces a PodDisruptionBudget's selector": {
    first: budget(1, { app: "web" }),
    foreign: { spec: { selector: { matchLabels: { app: "web", foreign: "1" } } } },
    second: budget(2, { app: "web" }),
    look: (live) => live.spec.selector,
    expected: { matchLabels: { app: "web" } },
    kubectl: "right",
  },
  "applies an export with a stale resourceVersion": {
    first: configMap({ a: "1" }),
    second: { ...configMap({ a: "2" }, { resourceVersion: "1", generation: 4 }), status: {} },
    look: (live) => live.data,
    expected: { a: "2" },
    kubectl: "wrong",
  },
  "removes nothing from an object with no record": {
    first: configMap({ a: "1", b: "2" }),
    created: true,
    second: configMap({ a: "3" }),
    look: (live) => live.data,
    expected: { a: "3", b: "2" },
    kubectl: "right",
  },
};
