import assert from "node:assert/strict";
import { authority, issue, LOCAL, serveTls } from "../cluster/tls_support.ts";
import { runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { confinedArgs, confinedEnv } from "./programs.ts";
import { startGke } from "./stand_in.ts";

Deno.test("no credential goes to a Google endpoint with a forged certificate", async (t) => {
  const root = issue("root", { extensions: [authority()] });
  const namesake = issue("root", { extensions: [authority()] });
  await using standIn = await startGke();
  await using forged = await serveTls([issue("localhost", { by: namesake })]);
  await using honest = await serveTls([issue("localhost", { by: root, extensions: [LOCAL] })]);
  using folder = tempFolder({ "root.pem": root.cert, "subject": "a-subject-token" });
  const user = { type: "authorized_user", client_id: "a", client_secret: "b", refresh_token: "c" };
  const credentials = "application-default";
  const ways = {
    "the API": (url) => [{ endpoints: { container: url } }],
    "impersonation": (url) => [{ credentials, endpoints: { container: url, token: url } }, {
      type: "impersonated_service_account",
      source_credentials: user,
      service_account_impersonation_url: `${url}/v1/accounts/a@demo.example:generateAccessToken`,
    }],
    "federation": (url) => [{ credentials, endpoints: { container: url } }, {
      type: "external_account",
      audience: "demo",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: url,
      credential_source: { file: folder.join("subject") },
    }],
  };
  async function probe(way, { url }, timeout = "1m") {
    const [options, file = {}] = way(url);
    await Deno.writeTextFile(folder.join("adc.json"), JSON.stringify(file));
    const args = confinedArgs("tests/gke/probe.ts", ["--allow-env", "--allow-read"])
      .map((arg) => arg.replace("--allow-net=", "$&localhost,"));
    return await runDeno([...args, JSON.stringify({ ...standIn.options, ...options }), timeout], {
      env: confinedEnv(standIn, {
        DENO_CERT: folder.join("root.pem"),
        GOOGLE_APPLICATION_CREDENTIALS: folder.join("adc.json"),
      }),
    });
  }
  for (const [name, way] of Object.entries(ways)) {
    await t.step(name, async () => {
      assert.match((await probe(way, forged)).stderr, /certificate/);
      assert.deepEqual(forged.requests, []);
    });
  }
  await t.step("federation by X.509 certificate is refused", async () => {
    const { cert, key } = issue("workload", { extensions: [LOCAL] });
    using own = tempFolder({ "cert.pem": cert, "key.pem": key });
    const workload = { cert_path: own.join("cert.pem"), key_path: own.join("key.pem") };
    const location = own.join("config.json");
    await Deno.writeTextFile(location, JSON.stringify({ cert_configs: { workload } }));
    const x509 = (url) => {
      const [options, file] = ways.federation(url);
      const credential_source = { certificate: { certificate_config_location: location } };
      return [options, { ...file, credential_source }];
    };
    const impersonating = (url) => {
      const [options, file] = ways.impersonation(url);
      return [options, { ...file, source_credentials: x509(url)[1] }];
    };
    for (const way of [x509, impersonating]) {
      assert.match((await probe(way, forged)).stderr, /Cannot use X.509 federated credentials/);
      assert.deepEqual(forged.requests, []);
    }
  });
  // Its replies are not GKE's, so this one tries until its time is up.
  await probe(ways["the API"], honest, "5s");
  assert.notDeepEqual(honest.requests, []);
});
