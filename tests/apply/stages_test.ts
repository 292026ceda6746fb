import assert from "node:assert/strict";
import { mayLiftRefusal } from "../../lib/apply/write/admission.ts";
import { inStages } from "../../lib/apply/plan/stages.ts";
import { ApiError } from "../../lib/core/errors.ts";

function task(type, manifest?) {
  const [kind, apiVersion = "v1"] = type.split(" ");
  return { ref: { apiVersion, kind, name: "x" }, manifest };
}
const kinds = (tasks) => inStages(tasks).map(({ objects }) => objects.map(({ ref }) => ref.kind));

Deno.test("what others need comes first, and what can block writes comes last", () => {
  const input = [
    "ValidatingWebhookConfiguration admissionregistration.k8s.io/v1",
    "APIService apiregistration.k8s.io/v1",
    "Deployment apps/v1",
    "Thing example.com/v1",
    "RoleBinding rbac.authorization.k8s.io/v1",
    "Service",
    "Role rbac.authorization.k8s.io/v1",
    "CustomResourceDefinition apiextensions.k8s.io/v1",
    "Namespace",
  ];
  assert.deepEqual(kinds(input.map((type) => task(type))), [
    ["CustomResourceDefinition", "Namespace"],
    ["Service", "Role"],
    ["RoleBinding"],
    ["Deployment", "Thing"],
    ["ValidatingWebhookConfiguration", "APIService"],
  ]);
});

Deno.test("a token waits for its account, and a namesake of a built-in kind is no such kind", () => {
  const token = task("Secret", { type: "kubernetes.io/service-account-token" });
  assert.deepEqual(
    kinds([token, task("Service serving.knative.dev/v1"), task("ServiceAccount")]),
    [["ServiceAccount"], ["Secret", "Service"]],
  );
});

Deno.test("a webhook that works is not pointed at a new server ahead of its stage", () => {
  const rule = (url, name = "guard") => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    webhooks: [{ name, clientConfig: { url } }],
  });
  const [down, denied] = ["failed calling", "admission"]
    .map((how) => new ApiError(`${how} webhook "guard"`, { status: 500 }));
  assert(mayLiftRefusal(down, rule("a"), rule("b")));
  assert(mayLiftRefusal(denied, rule("a"), rule("a")));
  assert(!mayLiftRefusal(denied, rule("a"), rule("b")));
  assert(!mayLiftRefusal(down, rule("a", "other"), rule("a")));
});
