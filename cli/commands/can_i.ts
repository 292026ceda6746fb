import { canI } from "../../lib/cluster/can_i.ts";
import { InputError } from "../../lib/core/errors.ts";
import { WRITE_TIMEOUT } from "../../lib/core/options.ts";
import { type Command, defineCommand, EXIT } from "../command.ts";
import { ALL_NAMESPACES_FLAGS, CLUSTER_FLAGS, TIMEOUT_FLAGS } from "../flags.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { printText } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Print whether an action is allowed, and exit 1 if it is not",
  usage: "VERB (KIND [NAME] | KIND/NAME | KIND/SUBRESOURCE | /PATH) [FLAGS]",
  positionals: true,
  examples: [
    "keelson auth can-i patch deploy/web -n shop",
    "keelson auth can-i get pods/log --all-namespaces",
  ],
  flags: {
    subresource: { value: "NAME", help: "Ask about a subresource, such as log or scale" },
    ...ALL_NAMESPACES_FLAGS,
    quiet: { short: "q", help: "Print nothing: the exit code is the answer" },
    ...TIMEOUT_FLAGS,
    ...CLUSTER_FLAGS,
  },
  async run(flags, [verb, kind, name, ...others]): Promise<number> {
    if (verb === undefined || kind === undefined || others.length > 0) {
      throw new InputError("Give a verb and a target, as in: keelson auth can-i list pods");
    }
    using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
    const allowed = await canI(cluster, verb, name === undefined ? kind : { kind, name }, {
      subresource: flags.subresource,
      allNamespaces: flags["all-namespaces"],
      onEvent: printWarnings,
    });
    if (!flags.quiet) printText(allowed ? "yes" : "no");
    return allowed ? EXIT.done : EXIT.differs;
  },
});
export default command;
