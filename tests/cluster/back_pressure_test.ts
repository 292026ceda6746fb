import assert from "node:assert/strict";
import { connect } from "../../mod.ts";
import { ca, leaf } from "./tls_chains.ts";
import { serveTls } from "./tls_support.ts";

Deno.test("a paused reader of a streamed reply holds the server back, and then gets the rest", async () => {
  const [piece, pieces] = ["x".repeat(1 << 20), 64];
  let sent = 0;
  await using server = await serveTls([leaf(ca)]);
  server.https.removeAllListeners("request").on("request", async (_, reply) => {
    for (; sent < pieces; sent++) await new Promise((resolve) => reply.write(piece, resolve));
    reply.end();
  });
  using cluster = await connect({ server: server.url, ca: ca.cert });
  let received = 0;
  for await (const { length } of cluster.stream("/log")) {
    for (let before = -1; received === 0 && sent > before;) {
      before = sent;
      await new Promise((resolve) => setTimeout(resolve, 500));
      assert(sent < pieces, "all of it was taken while paused");
    }
    received += length;
  }
  assert.equal(received, pieces << 20);
});
