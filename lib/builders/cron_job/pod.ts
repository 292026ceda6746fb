import { toArray } from "../../core/json.ts";
import { isDnsSubdomain } from "../../core/names.ts";
import type { Fields } from "../../core/object.ts";
import type { Problems } from "../../core/problems.ts";
import { compareQuantities } from "../../core/quantity.ts";
import {
  anyOf,
  choice,
  closed,
  DNS_NAME,
  integer,
  list,
  map,
  TEXT,
  text,
} from "../../core/rules.ts";
import type { BuildCronJobOptions } from "./options.ts";

export const MAIN = "main.js";

const IMAGE = "denoland/deno:2.9.6";
/** The user `deno` of that image. */
const USER = 1993;
const FOLDER = "/script";
const DENO_FLAGS = [
  "--no-prompt",
  "--no-config",
  "--cached-only",
  "--allow-net",
  "--allow-env",
  "--allow-sys",
  "--allow-read",
  // The kernel limits this to /tmp and claims. With a list, Deno would refuse the links in a `copyFrom`.
  "--allow-write",
];

const CLAIM = text("CLAIM:/PATH or CLAIM:/PATH:ro, such as dumps:/dumps", (value) => {
  const { claimName, mountPath } = readClaim(value);
  return isDnsSubdomain(claimName) && mountPath !== "";
});
const AMOUNT = text("a quantity such as 500m or 1Gi", (value) => compareQuantities(value, 0) === 1);
const AMOUNTS = closed({ cpu: AMOUNT, memory: AMOUNT, "ephemeral-storage": AMOUNT });

export const POD_OPTIONS = {
  secrets: anyOf(DNS_NAME, list(DNS_NAME)),
  env: map({}, { values: TEXT }),
  claims: anyOf(CLAIM, list(CLAIM)),
  resources: closed({ requests: AMOUNTS, limits: AMOUNTS }),
  runAs: anyOf(integer(1), choice("cluster")),
  image: text("an image, such as denoland/deno:2.9.6", /^\S+$/),
};

/** What the server would refuse only once a run is due, or after the account was written. */
export function checkPodOptions(options: Partial<BuildCronJobOptions>, problems: Problems): void {
  const { env = {}, claims = [], resources: { requests = {}, limits = {} } = {} } = options;
  for (const name of Object.keys(env).filter((name) => !/^[A-Za-z_][-.\w]*$/.test(name))) {
    problems.add(
      `Cannot set the variable ${JSON.stringify(name)}: expected a name such as DB_HOST`,
    );
  }
  const paths = ["/tmp", FOLDER];
  for (const { claimName, mountPath } of toArray(claims).map(readClaim)) {
    if (paths.includes(mountPath) || mountPath.startsWith(`${FOLDER}/`)) {
      problems.add(`Cannot mount ${claimName} at ${mountPath}: that path is taken`);
    }
    paths.push(mountPath);
  }
  for (const [name, amount] of Object.entries(requests)) {
    if (compareQuantities(amount, limits[name]) !== 1) continue;
    problems.add(`Cannot request ${amount} of ${name}: its limit is ${limits[name]}`);
  }
}

/** `filesSecret` names the Secret that holds the script and its files, if there are any. */
export function podSpec(options: BuildCronJobOptions, filesSecret: string | undefined): Fields {
  const { name, runAs = USER } = options;
  const claims = toArray(options.claims ?? []).map(readClaim);
  const claimNames = [...new Set(claims.map(({ claimName }) => claimName))];
  const volumeMounts = [
    { name: "tmp", mountPath: "/tmp" },
    ...filesSecret ? [{ name: "script", mountPath: FOLDER, readOnly: true }] : [],
    ...claims.map(({ claimName, ...mount }) => ({
      name: `claim-${claimNames.indexOf(claimName)}`,
      ...mount,
    })),
  ];
  const isWritten = (claim: string): boolean =>
    claims.some(({ claimName, readOnly }) => claimName === claim && !readOnly);
  // A new volume belongs to root. With this the kubelet lets the pod's group write to it.
  const ownership = { fsGroup: runAs, fsGroupChangePolicy: "OnRootMismatch" };
  return {
    serviceAccountName: name,
    restartPolicy: "Never",
    enableServiceLinks: false,
    // Otherwise Deno is PID 1, which SIGTERM does not end. This works whatever the image's entry point.
    shareProcessNamespace: true,
    securityContext: {
      runAsNonRoot: true,
      ...runAs !== "cluster" &&
        { runAsUser: runAs, runAsGroup: runAs, ...claimNames.some(isWritten) && ownership },
      seccompProfile: { type: "RuntimeDefault" },
    },
    containers: [{ ...container(options), ...filesSecret && { workingDir: FOLDER }, volumeMounts }],
    volumes: [
      { name: "tmp", emptyDir: {} },
      ...filesSecret ? [{ name: "script", secret: { secretName: filesSecret } }] : [],
      ...claimNames.map((claimName, i) => ({
        name: `claim-${i}`,
        persistentVolumeClaim: { claimName, ...!isWritten(claimName) && { readOnly: true } },
      })),
    ],
  };
}

function container(options: BuildCronJobOptions): Fields {
  const { script, image = IMAGE, timeZone, secrets = [] } = options;
  const variables = {
    HOME: "/tmp",
    DENO_NO_UPDATE_CHECK: "1",
    NO_COLOR: "1",
    // An image with a script of its own also has its own cache.
    ...script && { DENO_DIR: "/tmp/deno" },
    ...timeZone && { TZ: timeZone },
    ...options.env,
  };
  const envFrom = toArray(secrets).map((name) => ({ secretRef: { name } }));
  return {
    name: "script",
    image,
    ...script && { command: ["deno", "run", ...DENO_FLAGS, MAIN] },
    // The kubelet expands $(NAME), and reads $$ as $.
    env: Object.entries(variables).map(([name, value]) => ({
      name,
      value: value.replaceAll("$", () => "$$"),
    })),
    ...envFrom.length > 0 && { envFrom },
    resources: resourcesOf(options),
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
}

/** A default gives way to what was asked for, since a request may not pass its limit. */
function resourcesOf({ resources }: BuildCronJobOptions): Fields {
  const { cpu = "100m", memory = "128Mi" } = resources?.requests ?? {};
  const requests: Fields = { ...resources?.requests, cpu, memory };
  const limits: Fields = { ...resources?.limits, memory: resources?.limits?.memory ?? "512Mi" };
  for (const name of Object.keys(limits)) {
    if (compareQuantities(requests[name], limits[name]) !== 1) continue;
    if (resources?.requests?.[name]) limits[name] = requests[name];
    else requests[name] = limits[name];
  }
  return { requests, limits };
}

function readClaim(given: string): { claimName: string; mountPath: string; readOnly?: true } {
  const [, claimName = "", mountPath = "", readOnly] =
    /^([^:]+):((?:\/[^:/]+)+)\/?(:ro)?$/.exec(given) ?? [];
  return { claimName, mountPath, ...readOnly && { readOnly: true } };
}
