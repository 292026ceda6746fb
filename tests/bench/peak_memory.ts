// The command line, followed by its peak resident memory in KiB on stderr.
import { main } from "../../cli/main.ts";
import { peakRss } from "./peak_rss.ts";

Deno.exitCode = await main(Deno.args);
console.error(peakRss());
