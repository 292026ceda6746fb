// Logs when it enters and leaves the lock. All contenders start once standard input has a line.
import { connect, withLock } from "../../mod.ts";

const [namespace, log = "", mode] = Deno.args;
const note = (word: string) => Deno.writeTextFile(log, `${word} ${Deno.pid}\n`, { append: true });

await using cluster = await connect({ namespace });
console.log("ready");
await Deno.stdin.read(new Uint8Array(1));
const run = await withLock(cluster, "job", async () => {
  await note("enter");
  await new Promise((resolve) => setTimeout(resolve, 200));
  await note("leave");
}, { wait: mode === "wait" });
console.log(run.acquired ? "ran" : "skipped");
