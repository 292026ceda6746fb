// The command line, followed by its peak resident memory in KiB on stderr.
import process from "node:process";
import { main } from "../../cli/main.ts";

Deno.exitCode = await main(Deno.args);
console.error(process.resourceUsage().maxRSS);
