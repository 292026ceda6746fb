import { portForward } from "../../lib/containers/port_forward.ts";
import { InputError } from "../../lib/core/errors.ts";
import { type Command, defineCommand } from "../command.ts";
import { CLUSTER_FLAGS } from "../flags.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { print } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Forward loopback ports to a pod, a workload or a Service, until stopped",
  usage: "(POD | KIND/NAME) [LOCAL:]PORT... [FLAGS]",
  positionals: true,
  examples: ["keelson port-forward svc/web 8080:80", "keelson port-forward sts/db :5432"],
  flags: CLUSTER_FLAGS,
  async run(flags, [target, ...words]): Promise<void> {
    if (target === undefined || words.length === 0) {
      throw new InputError("Name a pod, a workload or a Service and a port, as in svc/web 8080:80");
    }
    const pairs = words.map(readPorts);
    // The forwards end with the connection.
    using cluster = await connectWith(flags);
    for (const [localPort, port] of pairs) {
      const forward = await portForward(cluster, target, port, {
        localPort,
        onEvent: printWarnings,
      });
      print(`Forwarding from 127.0.0.1:${forward.port} -> ${port}`);
    }
    await new Promise((resolve) => {
      cluster.signal.addEventListener("abort", resolve);
      if (cluster.signal.aborted) resolve(undefined);
    });
  },
});
export default command;

/** `8080:80`, `80` for the same on both sides, or `:80` for any local port. */
function readPorts(word: string): [local: number, remote: string] {
  const [, local, remote] = /^(?:(\d*):)?([a-z\d-]+)$/.exec(word) ?? [];
  if (remote !== undefined) return [Number(local ?? remote) || 0, remote];
  throw new InputError(`Cannot read the port "${word}": expected 8080:80, :80 or 80`);
}
