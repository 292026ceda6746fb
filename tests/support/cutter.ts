import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { tempFolder } from "./temp.ts";

/** A relay to a test's API server, which cuts the next connection that carries `cutAfter` bytes. */
export async function startCutter(target: { kubeconfig: string }) {
  const config = JSON.parse(await Deno.readTextFile(target.kubeconfig));
  const port = Number(new URL(config.clusters[0].cluster.server).port);
  let limit = Infinity;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port, noDelay: true });
    let carried = 0;
    for (const [from, to] of [[near, far], [far, near]]) {
      from.on("error", () => {}).on("close", () => to.end()).on("data", (data) => {
        const passed = data.subarray(0, Math.max(0, limit - carried));
        carried += data.length;
        if (passed.length === data.length) return void to.write(data);
        limit = Infinity;
        to.end(passed);
        from.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  config.clusters[0].cluster.server = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = tempFolder();
  return {
    kubeconfig: folder.write("kubeconfig", JSON.stringify(config)),
    cutAfter: (bytes: number) => void (limit = bytes),
    [Symbol.dispose]() {
      server.close();
      folder[Symbol.dispose]();
    },
  };
}
