// Backs up a file from a pod, and keeps the latest seven copies:
//
//   0 3 * * *  deno run -A backup.ts shop sts/cache /data/dump.rdb /var/backups/cache
//
// A copy appears whole or not at all, and old ones go only once the new one is there.
import { copyFrom } from "@keelson/keelson";
import { script } from "@keelson/keelson/script";

const KEPT = 7;

const [namespace, target, file, folder] = Deno.args;
if (!target || !file || !folder) {
  console.error("Usage: backup.ts NAMESPACE POD|KIND/NAME FILE FOLDER");
  Deno.exit(2);
}

await script(async (cluster) => {
  const copy = `${folder}/backup-${new Date().toISOString().replaceAll(":", "")}`;
  const { bytes } = await copyFrom(cluster, target, file, copy);
  console.log(`Saved ${bytes} bytes as ${copy}`);

  const names = [...Deno.readDirSync(folder)].map(({ name }) => name);
  for (const name of names.filter((name) => /^backup-\d{4}-/.test(name)).sort().slice(0, -KEPT)) {
    await Deno.remove(`${folder}/${name}`, { recursive: true });
  }
}, { namespace, timeout: "1h", quiet: true });
