import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { placeOfSet, SET_NAME, type SetPlace } from "../apply/input/set_name.ts";
import { readSet } from "../apply/set/apply_set.ts";
import { type Caller, hasHelmRelease } from "../apply/set/helm_release.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { definedBy } from "../cluster/definitions.ts";
import { findKind } from "../cluster/discovery.ts";
import type { Resource } from "../cluster/resource.ts";
import { SHARED } from "../core/annotations.ts";
import { check } from "../core/check.ts";
import { Deadline, throwIfAborted } from "../core/deadline.ts";
import type { Duration } from "../core/duration.ts";
import { InputError, KeelsonError } from "../core/errors.ts";
import { jsonEqual, toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { type CallOptions, checkOptions, READ_OPTIONS } from "../core/options.ts";
import { anyOf, instance, list, MAP, TEXT, WORD } from "../core/rules.ts";
import { scrubber } from "../core/scrub.ts";
import { MOST_BYTES } from "../manifests/limits.ts";
import { parseManifests } from "../manifests/parse_manifests.ts";
import { toSource } from "../manifests/source.ts";
import { toYaml } from "../manifests/yaml.ts";
import { type ChartValues, type HelmInput, readHelmInput } from "./helm_input.ts";
import { parseHelmOutput } from "./helm_output.ts";
import { type Relay, startRelay } from "./helm_relay.ts";
import { noteRendered } from "./rendered.ts";

/** Options of {@link loadChart}. */
export interface LoadChartOptions extends CallOptions {
  /** Maps and YAML files, merged as Helm merges them. The last one wins. */
  values?: ChartValues | readonly ChartValues[];
  /** More arguments for `helm template`, such as `["--version", "1.2.3"]`. */
  args?: readonly string[];
  /**
   * Bounds the whole call.
   * @default "5m"
   */
  timeout?: Duration;
}

const PLACE = anyOf(WORD, instance("a URL"));
const VALUES = anyOf(PLACE, MAP);
const OPTIONS = {
  ...READ_OPTIONS,
  values: anyOf(VALUES, list(VALUES)),
  args: list(TEXT),
};
const TEMPLATE = [
  "template",
  "--dry-run=server",
  "--take-ownership",
  "--disable-openapi-validation",
];
const ONLY_TESTS = /^(\s*test(-success)?\s*,?)+$/i;
const FINDS_CHART = /^--(version|devel|repo|registry|username|pass|plain|insecure|ca-|cert-|key)/;

/**
 * Renders a chart with your own `helm`, 3.17 or later, which reads the cluster through this
 * connection. Nothing is written.
 *
 * @example Render a chart from a registry
 * ```ts ignore
 * import { connect, loadChart } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const objects = await loadChart(cluster, "shop/db", "oci://registry.example.com/postgres", {
 *   values: ["db.yaml", { replicas: 3 }],
 *   args: ["--version", "1.2.3"],
 * });
 * ```
 *
 * @param cluster The connection.
 * @param name The release, as `NAME` or `NAMESPACE/NAME`.
 * @param chart A folder, an archive, `REPO/NAME` or a URL.
 * @param options Values, and more arguments for Helm.
 * @returns The objects with their namespaces, CRDs and hooks included, but no tests.
 * @throws {InputError} If Helm cannot render the chart.
 */
export async function loadChart(
  cluster: Cluster,
  name: string,
  chart: string | URL,
  options: LoadChartOptions = {},
): Promise<Manifest[]> {
  checkOptions(options, OPTIONS);
  check("name", name, SET_NAME);
  check("chart", chart, PLACE);
  const { namespace, name: release } = placeOfSet(name, options.namespace ?? cluster.namespace);
  if (namespace !== (options.namespace ?? namespace)) {
    throw new InputError(`The release ${name} contradicts the namespace "${options.namespace}"`);
  }
  const path = String(chart).startsWith("file:") ? toSource(chart).name : String(chart);
  using call = new Deadline(options.timeout ?? "5m", options.signal, cluster.signal);
  const { signal } = call;
  const reading = { signal, onEvent: options.onEvent };
  const input = await readHelmInput(toArray(options.values ?? []), options.args ?? [], signal);
  const relay = await startRelay(cluster, call, reading);

  const helm = (...args: string[]): Promise<string> => runHelm(args, input, relay, signal);
  // Asked while Helm starts. A failure is thrown where the answer is awaited.
  const isUpgrade = isInstalled({ cluster, options: reading }, { namespace, name: release });
  isUpgrade.catch(() => {});
  // Helm 3 takes .Capabilities from the cluster only with this flag, which Helm 4 refuses here.
  if ((await helm("version", "--short")).startsWith("v3.")) input.flags.unshift(["--validate"]);
  const skipsCrds = input.flags.some(([flag]) => /^--skip-crds(=true)?$/.test(flag!));
  const own = [`-n=${namespace}`, `--is-upgrade=${await isUpgrade}`, "-f-"];
  if (!skipsCrds) own.push("--include-crds");
  const render = (coming: Resource[]): Promise<Manifest[]> => {
    relay.coming = coming;
    return helm(...TEMPLATE, ...own, ...input.flags.flat(), "--", release, path).then(
      parseRendered,
    );
  };
  const unserved = async (crds: Manifest[]): Promise<Resource[]> => {
    const kinds = crds.flatMap(definedBy);
    const served = await Promise.all(kinds.map((kind) => findKind(cluster, kind, reading)));
    return kinds.filter((_, index) => !served[index]);
  };
  let objects = await render([]).catch(async (error) => {
    if (!(error instanceof InputError) || skipsCrds) throw error;
    // It may need its own CRDs. This list also has those of subcharts that are turned off.
    const flags = input.flags.filter(([flag]) => FINDS_CHART.test(flag!));
    const crds = await helm("show", "crds", ...flags.flat(), "--", path)
      // Helm 3 puts nothing between two files.
      .then((text) => text.replace(/^spec:[^]*?\n(?=apiVersion:|kind:)/gm, "$&---\n"))
      .then(parseManifests).catch(() => []);
    const coming = await unserved(crds);
    return coming.length > 0 ? render(coming) : Promise.reject(error);
  });
  const coming = await unserved(objects.filter(({ metadata }) => metadata?.annotations?.[SHARED]));
  if (!jsonEqual(coming, relay.coming)) objects = await render(coming);

  const asking = { ...reading, since: performance.now() };
  for (const { apiVersion, kind = "", metadata } of objects) {
    if (!metadata || metadata.namespace) continue;
    const isIt = (one: Resource): boolean => one.kind === kind && one.apiVersion === apiVersion;
    const resource = coming.find(isIt) ?? await findKind(cluster, { apiVersion, kind }, asking);
    if (resource?.namespaced !== false) metadata.namespace = namespace;
  }
  noteRendered(objects, { namespace, hasValues: input.hasValues });
  return objects;
}

/** Whether an install has been completed, by Keelson or by Helm. */
async function isInstalled(caller: Caller, place: SetPlace): Promise<boolean> {
  const set = await readSet(caller, place);
  if (set.parent && set.progress.pending !== "install") return true;
  return await hasHelmRelease(caller, place);
}

async function runHelm(
  args: string[],
  input: HelmInput,
  relay: Relay,
  signal: AbortSignal,
): Promise<string> {
  const values = toYaml(input.values);
  // For discovery, which Helm would otherwise leave in ~/.kube under each new port.
  let cache: string | undefined;
  try {
    cache = await mkdtemp(join(tmpdir(), "keelson-helm-"));
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^HELM_KUBE/.test(key))),
      ...{ HELM_KUBEAPISERVER: relay.url, KUBECONFIG: devNull, KUBECACHEDIR: cache },
    };
    const running = promisify(execFile)("helm", args, { env, signal, maxBuffer: MOST_BYTES });
    running.child.stdin?.on("error", () => {}).end(values);
    return (await running).stdout;
  } catch (error) {
    throwIfAborted(signal);
    // Once Helm has run, the error's message has the arguments.
    const { code, signal: ending, message, stderr = "" } = error as Record<string, string>;
    if (typeof code !== "number") {
      const isMissing = cache && code === "ENOENT";
      const cause = isMissing ? "install Helm 3.17 or later on the PATH" : ending ?? message;
      throw new KeelsonError(`Cannot run helm: ${cause}`);
    }
    const hide = scrubber([...input.secrets, ...relay.secrets.flat()]);
    const said = stderr.replace(/^[^]*?^Error: /m, "").replace(/^Use --debug.*/m, "").trim()
      .split(/([\w./-]+\/templates\/[\w./-]+)/).map((part, isPath) =>
        isPath % 2 ? part : hide(part)
      );
    throw new InputError(`Helm cannot render the chart: ${said.join("").replace(/\n+/g, "\n  ")}`);
  } finally {
    if (cache) await rm(cache, { recursive: true, force: true });
  }
}

function parseRendered(text: string): Manifest[] {
  // What comes before the first source is Helm's talk of downloads.
  const [, ...pieces] = text.split(/^---\n# Source: /m);
  const rootOf = (piece: string): string | undefined => /^[^/\n]+\//.exec(piece)?.[0];
  let isShared = false;
  const shared = new Set<string>();
  return pieces.flatMap((piece) => {
    const [source = ""] = piece.split("\n", 1);
    // A file in crds/ may itself be the output of another chart, with these comments.
    if (!rootOf(source) || rootOf(source) === rootOf(pieces[0]!)) {
      isShared = /^[^/]+(\/charts\/[^/]+)*\/crds\//.test(source);
    }
    const objects = parseHelmOutput(piece.slice(source.length + 1), `${source} (rendered)`);
    return objects.filter(({ kind, metadata = {} }) => {
      if (!isShared) return !ONLY_TESTS.test(metadata.annotations?.["helm.sh/hook"] ?? "");
      metadata.annotations = { ...metadata.annotations, [SHARED]: "true" };
      // A chart and its subcharts may each bring their own copy of a CRD. The first one counts.
      const key = `${kind}/${metadata.name}`;
      return !shared.has(key) && shared.add(key);
    });
  });
}
