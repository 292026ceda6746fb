// A tour of the command line against a throw-away control plane. Run it with `deno task demo`.
import { cp } from "node:fs/promises";
import { main } from "@keelson/keelson/cli";
import { startSandbox } from "@keelson/keelson/sandbox";

step("Start a real control plane on this machine, with a simulated node");
await using sandbox = await startSandbox({ onProgress: console.error });
Deno.env.set("KUBECONFIG", sandbox.kubeconfig);

// The demo edits a copy of the example application.
const folder = await Deno.makeTempDir();
addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));
await cp(new URL("shop", import.meta.url), `${folder}/shop`, { recursive: true });
Deno.chdir(folder);

step("Apply the application, and wait until it works");
await keelson("apply -f shop/ --wait");

step("Change the image and the password, and see what that would do");
await edit("shop/web.yaml", "nginx:1.27", "nginx:1.28");
await edit("shop/settings.yaml", "only-an-example", "another-example");
await keelson("diff -f shop/", { exitCode: 1 });

step("Apply the edit");
await keelson("apply -f shop/ --wait");

step("A repeat changes nothing");
await keelson("apply -f shop/ --wait");
await keelson("get deploy,pods -n shop");

function step(title: string): void {
  console.log(`\n%c# ${title}`, "font-weight: bold");
}

async function keelson(line: string, { exitCode = 0 } = {}): Promise<void> {
  console.log(`%c$ keelson ${line}`, "color: cyan");
  const code = await main(line.split(" "));
  if (code !== exitCode) throw new Error(`keelson ${line} exited with ${code}`);
}

async function edit(path: string, from: string, to: string): Promise<void> {
  await Deno.writeTextFile(path, (await Deno.readTextFile(path)).replace(from, to));
}
