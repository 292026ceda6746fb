import project from "../../deno.json" with { type: "json" };
import { type Command, defineCommand } from "../command.ts";
import { print } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Print Keelson's version",
  usage: "",
  examples: ["keelson version"],
  flags: {},
  run(): Promise<void> {
    print(project.version);
    return Promise.resolve();
  },
});
export default command;
