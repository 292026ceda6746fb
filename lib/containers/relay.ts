import type { Socket } from "node:net";
import { untilAborted } from "../core/deadline.ts";
import { ConnectionError } from "../core/errors.ts";
import type { Channels } from "./channels.ts";

const DATA = 0;
/** Each channel starts with the number of the port. */
const PREFIX_BYTES = 2;
/**
 * The protocol cannot close one direction alone. So a client that has finished sending is served
 * until the pod has been silent for this long, which is what containerd allows kubectl's clients.
 */
const LINGER_MS = 1000;

/** Joins a local connection to a pod's port, until either ends. */
export async function relay(
  client: Socket,
  channels: Channels,
  signal: AbortSignal,
): Promise<void> {
  let isSilent = true;
  let isOver = false;
  let linger: ReturnType<typeof setInterval> | undefined;
  const sendAll = async (): Promise<void> => {
    for await (const data of client.iterator({ destroyOnReturn: false })) {
      if (!await channels.send(DATA, data)) return;
    }
    if (isOver) return;
    linger = setInterval(() => {
      if (isSilent && !client.writableNeedDrain) channels.close();
      isSilent = true;
    }, LINGER_MS);
  };
  // A client that breaks off is its own business, and no failure of the forward.
  sendAll().catch(() => channels.close());

  const unread = [PREFIX_BYTES, PREFIX_BYTES];
  let complaint = "";
  try {
    for await (const [channel, message] of channels.receive()) {
      const data = message.subarray(unread[channel]);
      unread[channel] = 0;
      if (data.length === 0) continue;
      isSilent = false;
      if (channel !== DATA) complaint += data;
      else if (await untilAborted(write(client, data), signal)) return;
    }
  } finally {
    isOver = true;
    clearInterval(linger);
  }
  if (complaint) throw new ConnectionError(complaint);
}

/** Resolves with an error if the client has gone. */
function write(client: Socket, data: Uint8Array): Promise<Error | null | undefined> {
  return new Promise((resolve) => client.write(data, resolve));
}
