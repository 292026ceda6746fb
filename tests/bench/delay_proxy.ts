import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A loopback TCP relay that holds every byte for half of `roundTripMs` each way, handshakes too. */
export async function startDelayProxy(server: string, roundTripMs: number) {
  const relay = (from: Socket, to: Socket) => {
    const later = (action: () => void) => setTimeout(action, roundTripMs / 2);
    from.setNoDelay().on("data", (chunk) => later(() => to.write(chunk)));
    from.on("error", () => {}).on("close", () => later(() => to.destroy()));
  };
  const listener = createServer((client) => {
    const upstream = connect(Number(new URL(server).port), "127.0.0.1");
    relay(client, upstream);
    relay(upstream, client);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return {
    server: `https://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    [Symbol.dispose]: () => void listener.close(),
  };
}
