import { JobFailedError, type JobResult } from "../../lib/operations/job_result.ts";
import { runJob } from "../../lib/operations/run_job.ts";
import { type Command, defineCommand } from "../command.ts";
import { CLUSTER_WRITE_FLAGS, FILE_FLAGS } from "../flags.ts";
import { GOAL_FLAGS } from "../goal_flags.ts";
import { readFilesOrTargets } from "../input.ts";
import { printOutcome } from "../print_report.ts";
import { writeToCluster } from "../session.ts";
import { printLogs } from "./operations/print_logs.ts";

const command: Command = defineCommand({
  summary: "Run a Job, or a CronJob now, and print its logs",
  usage: "(cronjob/NAME | -f PATH) [FLAGS]",
  positionals: true,
  examples: ["keelson run cronjob/backup --timeout 1h", "keelson run -f migrate.yaml --tail 50"],
  flags: {
    filename: FILE_FLAGS.filename,
    name: { value: "NAME", help: "Run once under this name; a repeat gets that run's outcome" },
    tail: { value: "LINES", integer: true, help: "Only each container's last lines; 0 for none" },
    wait: { help: "With --wait=false, return once the Job exists" },
    "stuck-timeout": GOAL_FLAGS["stuck-timeout"],
    ...CLUSTER_WRITE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const { name, tail, wait, output, quiet, "stuck-timeout": stuckTimeout } = flags;
    let result: JobResult;
    try {
      result = await writeToCluster(flags, async (cluster, common) => {
        const isName = words.length === 1 && !flags.filename;
        const job = isName ? words : await readFilesOrTargets(cluster, flags, words);
        return await runJob(cluster, job, { ...common, name, tail, wait, stuckTimeout });
      });
    } catch (error) {
      if (!(error instanceof JobFailedError)) throw error;
      await printOutcome(error.result, flags);
      if (output) throw error;
      printLogs(error.result.logs);
      // Its end need not be shown twice.
      error.message = error.message.replace(/\n {2}The log of [^]*/, "");
      throw error;
    }
    if (!output && !quiet) printLogs(result.logs);
  },
});
export default command;
