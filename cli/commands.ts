import type { CommandTable } from "./command.ts";

/** Every command, in the order that help lists them. */
export const COMMANDS: CommandTable = {
  "apply": () => import("./commands/apply.ts"),
  "diff": () => import("./commands/diff.ts"),
  "delete": () => import("./commands/delete.ts"),
  "wait": () => import("./commands/wait.ts"),
  "get": () => import("./commands/get.ts"),
  "patch": () => import("./commands/patch.ts"),
  "sandbox": () => import("./commands/sandbox.ts"),
  "version": () => import("./commands/version.ts"),
};
