/** One flag of a command. With none of `value`, `choices` and `bare`, it is a switch. */
export interface Flag {
  help: string;
  short?: string;
  /** What help calls its value, such as `PATH`. */
  value?: string;
  /** One such as `jsonpath=TEMPLATE` takes any text after its `=`. */
  choices?: readonly string[];
  /** What it means with no value. A value must then be attached: `--dry-run=server`. */
  bare?: string;
  multiple?: true;
  /** The value is a whole number. */
  integer?: true;
  /** With `integer`, -1 is taken too, as by kubectl, and reads as if the flag were not given. */
  minusOneForAll?: true;
  /** kubectl's name for much the same, which is refused with a pointer to this one. */
  inPlaceOf?: string;
}

export type Flags = Record<string, Flag>;

type ValueOf<F extends Flag> = F extends { choices: readonly (infer Choice)[] }
  ? Choice extends `${infer Name}=${string}` ? `${Name}=${string}` : Choice
  : F extends { integer: true } ? number
  : F extends { value: string } ? string
  : boolean;

export type FlagValues<F extends Flags> = {
  [Name in keyof F]?: F[Name] extends { multiple: true } ? ValueOf<F[Name]>[] : ValueOf<F[Name]>;
};

export interface Command<F extends Flags = Flags> {
  summary: string;
  /** What follows the command's name in its usage line. */
  usage: string;
  /** Whether it takes arguments that are not flags. */
  positionals?: true;
  flags: F;
  examples: readonly string[];
  /** Resolves to an exit code other than 0 only for an outcome that is not an error. */
  run(flags: FlagValues<F>, positionals: string[], table: CommandTable): Promise<number | void>;
}

/** Infers the types that `run` receives from the table of flags. */
export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as Command;
}

/** Commands by their full name, each loaded only when it is wanted. */
export type CommandTable = Record<string, () => Promise<{ default: Command }>>;

export const EXIT = {
  done: 0,
  differs: 1,
  badInput: 2,
  failed: 3,
  timedOut: 4,
  locked: 5,
} as const;
