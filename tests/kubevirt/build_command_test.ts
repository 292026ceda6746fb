import assert from "node:assert/strict";
import { buildVm, vmToPool } from "../../lib/kubevirt/mod.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { runKeelson } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const keelson = (line, options) => runKeelson(["vm", "build", ...line.split(" ")], options);
const built = async (line, options) =>
  parseManifests((await keelson(line, { ...options, check: true })).stdout);

Deno.test("vm build turns its flags into the options of buildVm", async () => {
  using folder = tempFolder({ "keys.pub": "\ufeff# team\r\nssh-ed25519 A a\r\n\r\nssh-rsa B\r\n" });
  const line = "db -n lab --image a/b --memory 2Gi --cpu-cores 2 --cpu-shares 500m --headless " +
    "--bootloader efi --label app=db --node-selector disk=ssd --pvc one --data-source os/fedora " +
    "--blank-disk logs=5Gi --port 22 --port 80 --multus lan --user ops --ssh-key-file keys.pub " +
    "--ssh-secret team --run-strategy Manual";
  assert.deepEqual(await built(line, { cwd: folder.path }), [buildVm({
    name: "db",
    namespace: "lab",
    image: "a/b",
    memory: "2Gi",
    cpuCores: 2,
    cpuShares: "500m",
    headless: true,
    bootloader: "efi",
    labels: { app: "db" },
    nodeSelector: { disk: "ssd" },
    disks: [{ pvc: "one" }],
    dataVolumes: [{ dataSource: "os/fedora" }, { name: "logs", blank: true, size: "5Gi" }],
    interfaces: [{ ports: [22, 80] }, { multus: "lan" }],
    cloudInit: { user: "ops", sshKeys: ["ssh-ed25519 A a", "ssh-rsa B"] },
    accessCredentials: [{ sshSecret: "team" }],
    runStrategy: "Manual",
  })]);
});

Deno.test("vm build makes a VM of each document, and flags override them", async () => {
  const stdin = "name: a\r\nrunning: no\r\nlabels: {x: '1', z: '2'}\r\ndisks: [{pvc: old}]\r\n" +
    '---\r\n---\r\n{"name": "b", "memory": "1Gi"}';
  const line = "-f - --memory 2Gi --label x=3 --pvc new --run-strategy Once";
  const flags = { memory: "2Gi", disks: [{ pvc: "new" }], runStrategy: "Once" };
  const expected = [
    buildVm({ name: "a", labels: { x: "3", z: "2" }, ...flags }),
    buildVm({ name: "b", labels: { x: "3" }, ...flags }),
  ];
  assert.deepEqual(await built(line, { stdin }), expected);
  const { stdout } = await keelson(`${line} -o json`, { stdin });
  assert.deepEqual(JSON.parse(stdout), { apiVersion: "v1", kind: "List", items: expected });
});

Deno.test("vm build lists every problem with its line or its flag, and prints nothing", async () => {
  using folder = tempFolder({
    "a.yaml":
      "# fleet\nname: a\nlabels:\n  memory: x\nmemory: 2GB\n---\ninstancetype: u\nname: a\n",
    "b.json": '{\n  "name": "b",\n  "disks": [{}]\n}',
    "c.yaml": "# nothing\n",
  });
  const line = "-f a.yaml -f b.json -f c.yaml --cpu-cores 2 --port 0";
  const { code, stdout, stderr } = await keelson(line, { cwd: folder.path });
  assert.deepEqual([code, stdout], [2, ""]);
  for (
    const part of [
      "Found 6 problems",
      'a.yaml:5: Cannot use memory "2GB"',
      "a.yaml:7: Cannot use --cpu-cores with instancetype",
      'a.yaml:8: An earlier VM is named "a"',
      "b.json:3: Cannot use disks[0]",
      "c.yaml: It holds no options",
      "\n  Cannot use --port 0",
    ]
  ) assert(stderr.includes(part), `${part} in ${stderr}`);
});

Deno.test("vm build prints a sibling kind, and refuses a flag of another kind", async () => {
  const vm = buildVm({ name: "web" });
  assert.deepEqual(await built("web --as pool --replicas 0"), [vmToPool(vm, { replicas: 0 })]);
  const [template] = await built("web --as template --parameter NAME=web");
  assert.deepEqual(template.parameters, [{ name: "NAME", value: "web" }]);
  assert.equal(template.objects[0].metadata.name, "${NAME}");
  assert.match((await keelson("web --replicas 2")).stderr, /needs --as pool/);
});

Deno.test("vm build refuses data volumes whose names could shift, and gives the names they had", async () => {
  const { code, stdout, stderr } = await keelson("db --blank-disk 10Gi --blank-disk 50Gi");
  assert.deepEqual([code, stdout, stderr.match(/db-dv\d/g)], [2, "", ["db-dv0", "db-dv1"]]);
  assert.match((await keelson("db --blank-disk a=10Gi --blank-disk 50Gi")).stderr, /"db-dv1"/);
  const [{ spec }] = await built("db --blank-disk db-dv1=50Gi");
  assert.deepEqual(spec.dataVolumeTemplates.map(({ metadata }) => metadata.name), ["db-dv1"]);
});
