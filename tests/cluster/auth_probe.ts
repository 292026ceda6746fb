// Prints what the options in the first argument resolve to. With `login`, it also asks the server.
import { resolveEndpoint } from "../../lib/cluster/connect.ts";
import { Connection } from "../../lib/cluster/connection.ts";
import { Deadline } from "../../lib/core/deadline.ts";

const { login, ...options } = JSON.parse(Deno.args[0]!);
try {
  const endpoint = await resolveEndpoint(options);
  const { server, namespace, credentials } = endpoint;
  using cluster = new Connection(endpoint, new Deadline(Infinity));
  const review = login &&
    await cluster.request("/apis/authentication.k8s.io/v1/selfsubjectreviews", {
      method: "POST",
      body: {},
    });
  const username = review?.body.status.userInfo.username;
  const { authorization } = (await credentials.current()).headers;
  console.log(JSON.stringify({ server, namespace, authorization, username }));
} catch (error) {
  console.log(JSON.stringify({ error: String(error) }));
}
