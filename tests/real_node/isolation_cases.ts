import assert from "node:assert/strict";
import { apply, readLogs } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { busyboxPod, node, realNodeTest } from "../support/real_node.ts";

realNodeTest("the real node has namespaces of its own, and no link that leaves them", async () => {
  const cluster = await node.namespace();
  const kinds = ["net", "pid", "ipc"];
  const script = `for kind in ${
    kinds.join(" ")
  }; do readlink /proc/self/ns/$kind; done; ip -o link`;
  const host = { hostNetwork: true, hostPID: true, hostIPC: true, restartPolicy: "Never" };
  await apply(cluster, busyboxPod("look", script, host), { wait: true });
  const lines = await eventually(async () => {
    const lines = (await readLogs(cluster, "look")).map(({ text }) => text);
    assert(lines.some((line) => line.includes("node0@")));
    return lines;
  });
  kinds.forEach((kind, i) => {
    assert.match(lines[i], new RegExp(`^${kind}:`));
    assert.notEqual(lines[i], Deno.readLinkSync(`/proc/self/ns/${kind}`));
  });
  // Other tests' pods add one end of a pair each, under a name with eight hex digits.
  const links = lines.slice(kinds.length).map((line) => line.split(": ")[1]);
  assert.deepEqual(links.filter((link) => !/^veth[0-9a-f]{8}@/.test(link)).sort(), [
    "lo",
    "node0@veth0",
    "veth0@node0",
  ]);
});
