import { isatty } from "node:tty";
import { Deadline, throwIfAborted, untilAborted } from "../../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../../core/duration.ts";
import { ConnectionError, messageOf } from "../../core/errors.ts";
import type { Route } from "../net/route.ts";
import type { Fields } from "../../core/object.ts";
import { parseDocuments } from "../../manifests/documents.ts";
import { readClientKey } from "./client_key.ts";
import type { Entry } from "./entry.ts";
import { bearer, EXPIRY_MARGIN_MS, type Grant, type Issuer } from "./renewing.ts";
import { type Child, spawn } from "./spawn.ts";

const API_VERSIONS = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];
const INTERACTIVE_MODES = ["Never", "IfAvailable", "Always"];
const UNATTENDED_TIMEOUT = "1m";
const CLEAN_UP_TIMEOUT = "5s";
const MOST_QUOTED = 1000;
const STDIN = 0;
const STDERR = 2;

export interface PluginOptions {
  cluster: Entry;
  route: Route;
  /** The connection's signal. It ends a run that is under way. */
  signal?: AbortSignal;
}

interface Plugin {
  /** For messages. */
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  apiVersion: string;
  interactive: boolean;
  installHint?: string;
}

/** Checks the `exec` section of a user now, and runs its command whenever it is asked to. */
export async function execIssuer(exec: Entry, options: PluginOptions): Promise<Issuer> {
  const plugin = await readPlugin(exec, options);
  // Whatever its interactiveMode, a plugin may be waiting for someone to log in with a browser.
  const isAttended = isatty(STDIN) || isatty(STDERR);
  const timeout = isAttended ? Infinity : UNATTENDED_TIMEOUT;
  return async (_refused, wanted) => {
    // Once the connection is stopped, only a request that cleans up can be asking.
    const output = options.signal?.aborted
      ? await run(plugin, CLEAN_UP_TIMEOUT)
      : await run(plugin, timeout, options.signal, wanted);
    return parseGrant(plugin, output);
  };
}

async function readPlugin(exec: Entry, options: PluginOptions): Promise<Plugin> {
  const typed = exec.requiredText("command");
  const command = /[/\\]/.test(typed) ? (await exec.path("command"))! : typed;
  const apiVersion = exec.text("apiVersion") ?? "";
  if (!API_VERSIONS.includes(apiVersion)) {
    throw exec.error(`the apiVersion of exec must be ${API_VERSIONS.join(" or ")}`);
  }
  const mode = exec.text("interactiveMode") ?? "IfAvailable";
  if (!INTERACTIVE_MODES.includes(mode)) {
    throw exec.error(`interactiveMode must be one of ${INTERACTIVE_MODES.join(", ")}`);
  }
  const interactive = mode !== "Never" && isatty(STDIN);
  if (mode === "Always" && !interactive) {
    throw exec.error("its plugin has interactiveMode Always, and standard input is not a terminal");
  }
  const cluster = exec.flag("provideClusterInfo") ? clusterInfo(options) : undefined;
  const info = { kind: "ExecCredential", apiVersion, spec: { cluster, interactive } };
  const env = exec.sections("env").map((pair) => [
    pair.requiredText("name"),
    pair.text("value") ?? "",
  ]);
  return {
    name: `the credential plugin ${command} of ${exec.label}`,
    command,
    args: exec.texts("args"),
    env: { ...Object.fromEntries(env), KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    apiVersion,
    interactive,
    installHint: exec.text("installHint"),
  };
}

function clusterInfo({ cluster, route }: PluginOptions): Fields {
  const extension = cluster.sections("extensions")
    .find((item) => item.text("name") === "client.authentication.k8s.io/exec");
  return {
    server: cluster.text("server"),
    "tls-server-name": route.tlsServerName,
    "insecure-skip-tls-verify": route.skipTlsVerify || undefined,
    "certificate-authority-data": route.ca && Buffer.from(route.ca).toString("base64"),
    "proxy-url": cluster.text("proxy-url"),
    "disable-compression": cluster.flag("disable-compression") || undefined,
    config: extension?.fields.extension ?? null,
  };
}

async function run(
  plugin: Plugin,
  timeout: Duration,
  ...signals: (AbortSignal | undefined)[]
): Promise<string> {
  using deadline = new Deadline(timeout, ...signals);
  // Someone at a terminal may have to follow the plugin's instructions as it runs.
  const watched = isatty(STDERR);
  const child = await start(plugin, watched);
  let stdout = "";
  let stderr = "";
  const read = (stream: ReadableStream<BufferSource>, write: (text: string) => void) =>
    stream.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write }), { signal: deadline.signal });
  const finished = Promise.all([
    child.status,
    read(child.stdout, (text) => stdout += text),
    watched || read(child.stderr, (text) => stderr += text),
  ]);
  let outcome: string;
  try {
    const [status] = await untilAborted(finished, deadline.signal);
    if (status.code === 0) return stdout;
    outcome = status.signal ? `was ended by ${status.signal}` : `exited with code ${status.code}`;
  } catch {
    await kill(child);
    signals.forEach(throwIfAborted);
    outcome = `did not finish within ${formatDuration(toMilliseconds(timeout))}`;
  }
  const said = quotable(stderr, stdout);
  throw failure(plugin, `it ${outcome}${said && `: ${said}`}`);
}

async function start(plugin: Plugin, watched: boolean): Promise<Child> {
  try {
    return await spawn(plugin.command, {
      args: plugin.args,
      env: plugin.env,
      stdin: plugin.interactive ? "inherit" : "null",
      stdout: "piped",
      stderr: watched ? "inherit" : "piped",
    });
  } catch (error) {
    const { name, code } = error as { name: string; code?: string };
    if (name === "NotCapable") {
      // Deno starts no listed program while a variable could make it load other code.
      const variable = /\b(DY)?LD_\w+/.exec(messageOf(error))?.[0];
      const advice = variable
        ? `unset ${variable}, or run with --allow-run and no list of programs`
        : `run with --allow-run=${plugin.command}`;
      throw failure(plugin, advice);
    }
    if (code !== "ENOENT" && name !== "NotFound") throw failure(plugin, messageOf(error));
    const hint = plugin.installHint ? `\n${plugin.installHint.trim()}` : "";
    throw failure(plugin, `it is not installed, or not on PATH${hint}`);
  }
}

async function kill(child: Child): Promise<void> {
  try {
    child.kill("SIGKILL");
  } catch {
    // It has exited already, and left a child of its own holding the pipe.
  }
  await child.status;
}

/** The end of the plugin's complaint, without terminal controls or what may be a credential. */
function quotable(stderr: string, stdout: string): string {
  const mayBeSecret = (word: string): boolean =>
    stdout.includes(word) || (word.length >= 32 && /\d/.test(word) && !word.includes("/"));
  return stderr
    .replace(/("(?:token|clientKeyData)"\s*:\s*")[^"]*/g, "$1***")
    .replace(/[\w.+/~-]{8,}/g, (word) => mayBeSecret(word) ? "***" : word)
    .replace(/\p{Cc}\[[\d;]*m|[^\P{Cc}\n\t]/gu, "")
    .trim().slice(-MOST_QUOTED);
}

function parseGrant(plugin: Plugin, output: string): Grant {
  let reply: Fields | undefined;
  try {
    reply = parseDocuments(output)[0]?.value as Fields | undefined;
  } catch {
    // The parser's own message would quote the output.
    throw failure(plugin, "its output is not JSON or YAML");
  }
  if (reply?.kind !== "ExecCredential" || reply.apiVersion !== plugin.apiVersion) {
    throw failure(plugin, `its output is not an ExecCredential of ${plugin.apiVersion}`);
  }
  const [token, cert, pem, expiry] = [
    "token",
    "clientCertificateData",
    "clientKeyData",
    "expirationTimestamp",
  ].map((field): string | undefined => {
    const value = reply.status?.[field] ?? "";
    if (typeof value !== "string") throw failure(plugin, `the ${field} in its output is not text`);
    return value || undefined;
  });
  if (!cert !== !pem || (!token && !cert)) {
    throw failure(plugin, "its output needs a token, or a client certificate with its key");
  }
  const key = pem && readClientKey(pem, (fault) => failure(plugin, `its clientKeyData ${fault}`));
  const expiresAt = expiry ? Date.parse(expiry) : Infinity;
  if (Number.isNaN(expiresAt)) throw failure(plugin, "its expirationTimestamp is not a time");
  const headers = token ? bearer(token, (fault) => failure(plugin, `its token ${fault}`)) : {};
  return { headers, cert, key, renewAt: expiresAt - EXPIRY_MARGIN_MS };
}

function failure(plugin: Plugin, cause: string): ConnectionError {
  const indented = cause.replaceAll("\n", "\n  ");
  return new ConnectionError(`Cannot log in with ${plugin.name}: ${indented}`);
}
