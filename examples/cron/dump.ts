// Dumps a database to a claim every night. A run that fails leaves the last dump as it was:
//   keelson build cronjob dump --script dump.ts --schedule '0 3 * * *' --claim dumps:/dumps \
//     --env SERVER=sts/db --allow get,list:sts,pods --allow create:pods/exec |
//     keelson apply -n shop -f -
import { exec } from "@keelson/keelson";
import { script } from "@keelson/keelson/script";

await script(async (cluster) => {
  const server = Deno.env.get("SERVER") ?? "sts/db";
  await exec(cluster, server, ["pg_dump", "shop"], { stdout: "/dumps/shop.sql" });
});
