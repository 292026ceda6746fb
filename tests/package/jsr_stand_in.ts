// As much of JSR as `deno publish` and a `jsr:` import need, on loopback.
import { createHash } from "node:crypto";
import { globSync, statSync } from "node:fs";
import { run } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

export function startJsr() {
  const folder = tempFolder();
  const served = new Map<string, string | Uint8Array>();

  async function publish(name: string, version: string, tarball: Uint8Array) {
    await run("tar", ["-xz", "-C", folder.path], { stdin: tarball, check: true });
    const manifest = {};
    for (const file of globSync("**", { cwd: folder.path })) {
      if (!statSync(folder.join(file)).isFile()) continue;
      const bytes = await Deno.readFile(folder.join(file));
      const checksum = `sha256-${createHash("sha256").update(bytes).digest("hex")}`;
      manifest[`/${file}`] = { size: bytes.length, checksum };
      served.set(`/${name}/${version}/${file}`, bytes);
    }
    const { exports } = JSON.parse(await Deno.readTextFile(folder.join("deno.json")));
    served.set(`/${name}/${version}_meta.json`, JSON.stringify({ manifest, exports }));
    served.set(
      `/${name}/meta.json`,
      JSON.stringify({ latest: version, versions: { [version]: {} } }),
    );
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname } = new URL(request.url);
    const [isApi, scope, name, version] =
      /^\/api\/scopes\/([^/]+)(?:\/packages\/([^/]+))?(?:\/versions\/([^/]+))?$/.exec(pathname) ??
        [];
    if (version && request.method === "POST") {
      await publish(`@${scope}/${name}`, version, await request.bytes());
      return Response.json({ id: "1", status: "success", error: null });
    }
    if (isApi && !version) return Response.json({});
    const body = served.get(pathname);
    return body === undefined
      ? Response.json({ code: "notFound", message: "Not found" }, { status: 404 })
      : new Response(body);
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/`,
    /** Where the published files are. */
    folder,
    async [Symbol.asyncDispose]() {
      await server.shutdown();
      folder[Symbol.dispose]();
    },
  };
}
