// Empties a GKE node pool for the night, and fills it again by day. Run it every hour:
//
//   deno run -A examples/night_pool.ts gke.json batch
//
// gke.json holds the options of connectGke, such as
// { "project": "shop", "location": "us-central1", "cluster": "main" }.
import { connectGke, resizeNodePool } from "@keelson/keelson";

const NODES_BY_DAY = 3;

// A third argument tries out another hour.
const [settings = "gke.json", pool = "batch", hour = new Date().getHours()] = Deno.args;
const isNight = Number(hour) >= 20 || Number(hour) < 7;

const gke = connectGke(JSON.parse(await Deno.readTextFile(settings)));
const { steps } = await resizeNodePool(gke, pool, isNight ? 0 : NODES_BY_DAY);

// With nothing to do there is no output, and so no mail from cron.
for (const step of steps) console.log(`${pool}: ${step.summary}`);
