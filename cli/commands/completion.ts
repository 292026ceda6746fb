import { InputError } from "../../lib/core/errors.ts";
import { getOwn } from "../../lib/core/json.ts";
import { type Command, defineCommand } from "../command.ts";
import { complete } from "../complete.ts";
import { print, printText } from "../terminal.ts";

// Each script asks the program itself, so it never falls behind the table of commands.
const SCRIPTS = {
  bash: `_keelson() {
  local IFS=$'\\n'
  COMPREPLY=($(keelson completion --line="\${COMP_LINE:0:COMP_POINT}"))
  COMPREPLY=("\${COMPREPLY[@]#*=}")
}
complete -o default -F _keelson keelson`,
  zsh: `_keelson() {
  local -a found=(\${(f)"$(keelson completion --line="\${(j: :)words[1,CURRENT]}")"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
compdef _keelson keelson`,
  fish: `function __keelson
  set -l found (keelson completion --line=(commandline -cp | string collect))
  string join \\n -- $found
  set -q found[1]; or __fish_complete_path (commandline -ct)
end
complete -c keelson -f -a '(__keelson)'`,
};

const command: Command = defineCommand({
  summary: "Print the completion script for bash, zsh or fish",
  usage: "SHELL",
  positionals: true,
  examples: [
    "keelson completion bash >> ~/.bashrc",
    "keelson completion zsh >> ~/.zshrc",
    "keelson completion fish > ~/.config/fish/completions/keelson.fish",
  ],
  flags: {
    line: { value: "TEXT", help: "For the scripts: list the ways to go on from this text" },
  },
  async run({ line }, [shell = ""], table): Promise<void> {
    if (line !== undefined) return void print(await complete(table, line));
    const script = getOwn(SCRIPTS, shell);
    if (!script) throw new InputError("Name the shell: bash, zsh or fish");
    printText(script);
  },
});
export default command;
