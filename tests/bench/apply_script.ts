// A script that applies a file. It takes the command's arguments, and prints on stderr what it did
// and then its peak resident memory in KiB.
import { apply, connect, loadManifests } from "../../mod.ts";
import { peakRss } from "./peak_rss.ts";

const [, , file, , namespace] = Deno.args;
await using cluster = await connect({ namespace });
const { results } = await apply(cluster, await loadManifests(file));
const counts = Map.groupBy(results, ({ action }) => action);
console.error([...counts].map(([action, { length }]) => `${length} ${action}`).join(", "));
console.error(peakRss());
