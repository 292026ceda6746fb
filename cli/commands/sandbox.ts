import { Deadline, sleep } from "../../lib/core/deadline.ts";
import { CancelledError } from "../../lib/core/errors.ts";
import { stopOnSignals } from "../../lib/core/signals.ts";
import { startSandbox } from "../../lib/sandbox/mod.ts";
import { type Command, defineCommand } from "../command.ts";
import { print, printAside } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Run a throw-away control plane with simulated nodes, until Ctrl-C",
  usage: "[FLAGS]",
  examples: ["keelson sandbox", "keelson sandbox --nodes 3 --load-balancers"],
  flags: {
    nodes: { value: "N", integer: true, help: "How many nodes to simulate (default 1)" },
    "load-balancers": { help: "Give LoadBalancer Services and Ingresses an address" },
    controllers: { help: "With --controllers=false, run only etcd and the API server" },
  },
  async run({ nodes, controllers, "load-balancers": loadBalancers }): Promise<void> {
    using running = new Deadline(Infinity);
    stopOnSignals(running);
    try {
      await using sandbox = await startSandbox({
        nodes: nodes === undefined
          ? undefined
          : Array.from({ length: nodes }, (_, i) => ({ name: `node-${i + 1}` })),
        controllers,
        loadBalancers,
        handleSignals: false,
        signal: running.signal,
        onProgress: printAside,
      });
      printAside(`The sandbox is up at ${sandbox.server}. Ctrl-C stops it. In another shell:`);
      print(`export KUBECONFIG='${sandbox.kubeconfig.replaceAll("'", `'\\''`)}'`);
      while (true) await sleep(Infinity, running.signal);
    } catch (error) {
      if (!(error instanceof CancelledError)) throw error;
    }
  },
});
export default command;
