import process from "node:process";

/** In KiB. On Linux `maxRSS` starts from that of the parent, which may have built large inputs. */
export function peakRss(): number {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync("/proc/self/status"))![1]);
}
