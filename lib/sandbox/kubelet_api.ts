import type { IncomingMessage, ServerResponse } from "node:http";

const NO_CONTAINER = "No container runs in the sandbox";

/**
 * Answers what the API server asks of the simulated kubelets: every log is one line that says why
 * there is no more, and exec and the like are refused.
 */
export function answerAsKubelet({ url = "" }: IncomingMessage, response: ServerResponse): void {
  const { pathname, searchParams } = new URL(url, "https://kubelet");
  const isLog = pathname.startsWith("/containerLogs/");
  const time = searchParams.get("timestamps") === "true" ? `${new Date().toISOString()} ` : "";
  response.writeHead(isLog ? 200 : 400, { "content-type": "text/plain", connection: "close" });
  response.end(isLog ? `${time}${NO_CONTAINER}, so there is no log\n` : NO_CONTAINER);
}
