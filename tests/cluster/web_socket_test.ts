import assert from "node:assert/strict";
import { once } from "node:events";
import { WebSocketServer } from "ws";
import { openWebSocket } from "../../lib/cluster/web_socket.ts";
import { LockedCluster } from "../../lib/lock/locked_cluster.ts";
import { connect, LockLostError } from "../../mod.ts";
import { shortBackoffs } from "../support/clock.ts";
import { reply, reset, scriptedServer } from "./scripted_server.ts";
import { ca, leaf } from "./tls_chains.ts";
import { serveTls } from "./tls_support.ts";

const EXEC = "/api/v1/namespaces/shop/pods/a/exec?command=a&command=b";

Deno.test("openWebSocket loses no early message, and outlives the call that opened it", async () => {
  await using server = await scriptedServer();
  new WebSocketServer({ server: server.http }).on("connection", (socket, { url }) => {
    socket.send(url);
    socket.on("message", (data) => socket.send(data));
  });
  using cluster = await server.connect([]);
  const socket = await openWebSocket(cluster, EXEC, ["v5"], {});
  await new Promise((resolve) => setTimeout(resolve, 20));
  const first = once(socket, "message");
  socket.resume();
  assert.deepEqual([socket.protocol, `${(await first)[0]}`], ["v5", EXEC]);
  socket.send("echo");
  assert.equal(`${(await once(socket, "message"))[0]}`, "echo");
  socket.terminate();
});

Deno.test("a paused WebSocket holds the server back through TLS, and then gets the rest", async () => {
  const [piece, pieces] = [new Uint8Array(1 << 20), 64];
  let sent = 0;
  await using server = await serveTls([leaf(ca)]);
  new WebSocketServer({ server: server.https }).on("connection", async (socket) => {
    for (; sent < pieces; sent++) await new Promise((resolve) => socket.send(piece, resolve));
    socket.close();
  });
  using cluster = await connect({ server: server.url, ca: ca.cert });
  const socket = await openWebSocket(cluster, EXEC, ["v5"], {});
  for (let before = -1; sent > before;) {
    before = sent;
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
  const sentWhilePaused = sent;
  let received = 0;
  socket.on("message", () => received++).resume();
  await once(socket, "close");
  assert(sentWhilePaused < pieces, "all of it was taken while paused");
  assert.equal(received, pieces);
});

Deno.test("openWebSocket explains a refusal, and repeats only what cannot have run", async () => {
  using _ = shortBackoffs();
  await using server = await scriptedServer();
  const forbidden = reply(403, { kind: "Status", reason: "Forbidden", message: "no exec" });
  const cases = [
    [[reply(429), forbidden], /Forbidden \(403\): no exec/, 2],
    [[reset], /Lost the connection/, 1],
    [[reply(502)], /502/, 1],
    [[reply(200)], /the reply was no upgrade; check that every proxy/, 1],
  ];
  for (const [script, error, requests] of cases) {
    using cluster = await server.connect(script);
    await assert.rejects(openWebSocket(cluster, EXEC, ["v5"], {}), error);
    assert.equal(server.requests, requests);
  }
});

Deno.test("openWebSocket sends nothing once the lease has lapsed", async () => {
  await using server = await scriptedServer();
  using cluster = await server.connect([reply(500)]);
  const check = () => {
    throw new LockLostError("Lost");
  };
  using locked = new LockedCluster(cluster, { signal: cluster.signal, check }, cluster.signal);
  await assert.rejects(openWebSocket(locked, EXEC, ["v5"], {}), LockLostError);
  assert.equal(server.requests, 0);
});
