// Runs inside the real node's namespaces, whose network has no way in or out. It offers the API
// server on a Unix socket in FOLDER, and ends the node by exiting once its standard input closes.
import { once } from "node:events";
import { cpSync } from "node:fs";
import { connect, createServer, type NetConnectOpts, type Server } from "node:net";
import { join } from "node:path";

/** A server that joins each of its connections to a new one to `upstream`. */
export function relayTo(upstream: NetConnectOpts): Server {
  const options = { allowHalfOpen: true, noDelay: true };
  return createServer(options, (near) => {
    const far = connect({ ...upstream, ...options });
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
}

if (import.meta.main) {
  const [folder] = Deno.args;
  for (const name of ["certificates", "kubeconfig"]) {
    cpSync(join("/run/node", name), join(folder, name), { recursive: true });
  }
  await once(relayTo({ host: "127.0.0.1", port: 443 }).listen(join(folder, "socket")), "listening");
  console.log(Deno.env.get("KUBECTL"));
  await Deno.stdin.readable.pipeTo(new WritableStream());
  Deno.exit();
}
