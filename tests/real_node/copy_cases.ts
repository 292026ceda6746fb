// Copies with busybox's and GNU's tools. A folder of this machine is /host in each pod.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { apply, connect, copyFrom, copyTo, exec } from "../../mod.ts";
import { checkCopies, describeTree } from "../containers/trees.ts";
import { startCutter } from "../support/cutter.ts";
import { eventually } from "../support/eventually.ts";
import { ROOT, run, scriptArgs } from "../support/process.ts";
import { BUSYBOX, busyboxPod, GNU_IMAGE, node, realNodeTest } from "../support/real_node.ts";
import { tempFolder } from "../support/temp.ts";

const IMAGES = { busybox: BUSYBOX, gnu: GNU_IMAGE };
const USER = 1234;

let host;
let prepared;
Deno.test.afterAll(() => host?.[Symbol.dispose]());

/** Each pod has the containers `root` and `user`, and the mount points /mounted and /tmp/file. */
async function prepare() {
  host = tempFolder({ "mounted-file": "old" });
  fs.chmodSync(host.path, 0o777);
  const volumes = [
    { name: "host", hostPath: { path: host.path } },
    { name: "file", hostPath: { path: host.join("mounted-file") } },
    { name: "empty", emptyDir: {} },
  ];
  const volumeMounts = Object.entries({ host: "/host", file: "/tmp/file", empty: "/mounted" })
    .map(([name, mountPath]) => ({ name, mountPath }));
  const pods = Object.entries(IMAGES).map(([name, image]) =>
    busyboxPod(name, undefined, {
      volumes,
      containers: [
        { name: "root", image, volumeMounts },
        { name: "user", image, volumeMounts, securityContext: { runAsUser: USER } },
      ],
    })
  );
  const cluster = await node.namespace();
  await apply(cluster, pods, { wait: true, timeout: "3m" });
  assert.match((await exec(cluster, "gnu", ["tar", "--version"])).stdout, /GNU tar/);
  return cluster;
}

/** A test for each image, with a folder of its own that is `remote` in the pod. */
function copyTest(name, test) {
  for (const pod of Object.keys(IMAGES)) {
    realNodeTest(`${name}, with ${pod} tar`, async () => {
      const cluster = await (prepared ??= prepare());
      const own = crypto.randomUUID();
      const [folder, remote] = [host.join(own), `/host/${own}`];
      const shell = async (script) =>
        (await run("sh", ["-ec", script], { cwd: folder, check: true })).stdout;
      fs.mkdirSync(folder);
      fs.chmodSync(folder, 0o777);
      const keelson = [Deno.execPath(), ...scriptArgs(join(ROOT, "cli/main.ts"))]
        .concat("-n", cluster.namespace, "--kubeconfig", node.kubeconfig).join(" ");
      await test({ cluster, pod, folder, remote, shell, keelson });
    });
  }
}

copyTest("a random tree arrives whole or with an error, wherever it is cut", async (rig) => {
  using cutter = await startCutter(node);
  using cluster = await connect({
    kubeconfig: cutter.kubeconfig,
    namespace: rig.cluster.namespace,
  });
  // Below this, the cut would hit requests that are simply sent again.
  const cutAfter = (bytes) => cutter.cutAfter(bytes + 5000);
  let failures = 0;
  // Which connection a cut hits differs from run to run, so it may take more trees to cut enough.
  for (let seed = 101; seed <= (failures > 3 ? 106 : 124); seed++) {
    failures += await checkCopies(seed, { ...rig, cluster, cutAfter });
  }
  assert(failures > 3, `Only ${failures} copies were cut`);
});

copyTest("an upload that is interrupted leaves the old file, and nothing else", async (rig) => {
  const { pod, folder, remote, shell } = rig;
  using cutter = await startCutter(node);
  using cluster = await connect({
    kubeconfig: cutter.kubeconfig,
    namespace: rig.cluster.namespace,
  });
  fs.writeFileSync(join(folder, "new"), randomBytes(8 << 20));
  await shell("echo old > old");
  cutter.cutAfter(4 << 20);
  await assert.rejects(copyTo(cluster, pod, join(folder, "new"), `${remote}/old`), /Lost the conn/);
  await eventually(async () => assert.equal(await shell("ls -A; cat old"), "new\nold\nold\n"));
});

copyTest("what is at the destination keeps its identity, mode and owner", async (rig) => {
  const { cluster, pod, folder, remote, shell } = rig;
  await shell(`mkdir -p new/sub; for name in private linked sub/a; do echo new > new/$name; done`);
  const copiers = {
    up: (from, to) => copyTo(cluster, pod, join(folder, from), `${remote}/${to}`),
    down: (from, to) => copyFrom(cluster, pod, `${remote}/${from}`, join(folder, to)),
  };
  for (const [to, copy] of Object.entries(copiers)) {
    await shell(`mkdir ${to}; cd ${to}; mkdir -m 700 empty sub
      for name in private linked target sub/a; do echo older > $name; chmod 600 $name; done
      ln linked twin; ln -s target link; chown -R 7:8 .`);
    const look = `cd ${to}; stat -c '%n %F %a %u:%g' * sub/a; stat -c %i . empty sub linked`;
    const before = await shell(look);
    for (const name of ["private", "linked", "link"]) await copy("new/private", `${to}/${name}`);
    await copy("new", `${to}/empty`);
    if (to === "up") await copy("new", to);
    else await copy("new/sub/a", `${to}/sub/a`);
    assert.equal(await shell(look), before, to);
    const contents = await shell(`cd ${to}; cat private twin target sub/a empty/sub/a`);
    assert.equal(contents, "new\n".repeat(5), to);
  }
  await shell("mkdir clash; ln -s ../new/sub clash/sub");
  await assert.rejects(copiers.up("new", "clash"), /clash\/sub: it exists, and is not a folder/);
  assert.equal(await shell("ls -A clash; find . -name '.keelson-*'"), "sub\n");
});

copyTest("a copy fills a mount point or the working folder, under the umask", async (rig) => {
  const { cluster, pod, folder, remote, shell, keelson } = rig;
  await shell(`mkdir -p new/sub; echo ${pod} > new/sub/a; mkdir here volume; echo old > a > b`);
  await copyTo(cluster, pod, join(folder, "new/sub/a"), "/tmp/file");
  await copyTo(cluster, pod, join(folder, "new"), "/mounted");
  const { stdout } = await exec(cluster, pod, ["cat", "/tmp/file", "/mounted/sub/a"]);
  assert.equal(stdout, `${pod}\n`.repeat(2));
  const cp = `${keelson} cp ${pod}:${remote}`;
  const here = await shell(`cd here; umask 077; ${cp}/new .; stat -c %a sub sub/a`);
  assert.equal(here, "700\n600\n");
  await shell(`head -c 200000 /dev/zero > large`);
  const mounted = await shell(`unshare --mount sh -ec '
    mount -t tmpfs -o size=100k tmpfs volume; mount --bind a b
    ${cp}/new volume; ${cp}/new/sub/a b
    if ${keelson} exec ${pod} --stdout volume/sub/a -- cat ${remote}/large; then echo fits; fi
    cat volume/sub/a a; ls -A volume/sub'`);
  assert.equal(mounted, `${pod}\n${pod}\na\n`);
});

copyTest("a read-only folder goes to any user, and a hard-linked link comes back", async (rig) => {
  const { cluster, pod, folder, remote, shell } = rig;
  await shell(
    `mkdir -p 'b\\n/sub'; cd 'b\\n'; echo 1 > sub/a; ln -s a sub/link; ln -P sub/link sub/twin
    chmod 555 . sub; cd ..; echo old > theirs; chmod 666 theirs`,
  );
  const [source, user] = [join(folder, "b\\n"), { container: "user" }];
  await copyTo(cluster, pod, source, `${remote}/there`, user);
  await copyFrom(cluster, pod, `${remote}/b\\n`, join(folder, "back"));
  for (const name of ["there", "back"]) {
    assert.deepEqual(describeTree(join(folder, name)), describeTree(source));
  }
  await copyTo(cluster, pod, join(source, "sub/a"), `${remote}/theirs`, user);
  assert.equal(await shell("stat -c %u there theirs; cat theirs"), `${USER}\n0\n1\n`);
});

copyTest("bytes that are not UTF-8 are kept in a pipe, and refused in a name", async (rig) => {
  const { cluster, pod, folder, remote, shell, keelson } = rig;
  await shell(String.raw`mkdir odd; printf 'a\377\0' > bytes; touch odd/$(printf 'a\377')`);
  await shell(`${keelson} cp ${pod}:${remote}/bytes - | ${keelson} cp - ${pod}:${remote}/copy`);
  await assert.rejects(exec(cluster, pod, ["cat", `${remote}/bytes`]), /is not UTF-8/);
  await assert.rejects(copyFrom(cluster, pod, `${remote}/odd`, join(folder, "a")), /is not UTF-8/);
  await assert.rejects(copyTo(cluster, pod, join(folder, "odd"), `${remote}/a`), /is not UTF-8/);
  assert.equal(await shell("cmp bytes copy; rm -r odd; ls -A"), "bytes\ncopy\n");
});

copyTest("all of the input reaches a command that closes its stdout", async (rig) => {
  const { cluster, pod, folder, remote } = rig;
  const bytes = randomBytes(20 << 20);
  async function* pausing() {
    yield bytes.subarray(0, 100);
    await new Promise((resolve) => setTimeout(resolve, 1000));
    yield bytes.subarray(100);
  }
  const script = `exec cat > ${remote}/f`;
  await exec(cluster, pod, ["sh", "-c", script], { stdin: ReadableStream.from(pausing()) });
  assert(bytes.equals(fs.readFileSync(join(folder, "f"))));
  const stdin = new ReadableStream({ pull: (queue) => queue.enqueue(new Uint8Array(1 << 20)) });
  const head = await exec(cluster, pod, ["head", "-c", "2"], { stdin, timeout: "1m" });
  assert.equal(head.stdout, "\0\0");
});
