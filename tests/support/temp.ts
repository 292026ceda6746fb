import { dirname, join } from "node:path";

export interface TempFolder extends Disposable, AsyncDisposable {
  readonly path: string;
  /** The path of something inside. */
  join(...names: string[]): string;
  /** Writes a file, with the folders above it, and returns its path. */
  write(name: string, content: string | Uint8Array, options?: { mode?: number }): string;
}

/** `using folder = tempFolder({ "deploy/web.yaml": "…" })` is removed at the end of the block. */
export function tempFolder(files: Record<string, string | Uint8Array> = {}): TempFolder {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "keelson-test-" }));
  const folder: TempFolder = {
    path,
    join: (...names) => join(path, ...names),
    write(name, content, options) {
      const file = join(path, name);
      Deno.mkdirSync(dirname(file), { recursive: true });
      const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
      Deno.writeFileSync(file, bytes, options);
      return file;
    },
    [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }),
    [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }),
  };
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  return folder;
}
