import type { Socket } from "node:net";
import { clock, type Timer } from "../core/clock.ts";
import { untilAborted } from "../core/deadline.ts";
import { deno } from "../core/environment.ts";
import { ConnectionError } from "../core/errors.ts";
import type { Untyped } from "../core/object.ts";
import type { Channels } from "./channels.ts";

const DATA = 0;
/** Each channel starts with the number of the port. */
const PREFIX_BYTES = 2;
/**
 * The protocol cannot close one direction alone. So a client that has finished sending is served
 * until the pod has been silent for this long. containerd allows kubectl's clients one second.
 */
const LINGER_MS = 5000;

/** Joins a local connection to a pod's port, until either ends. */
export async function relay(
  client: Socket,
  channels: Channels,
  signal: AbortSignal,
): Promise<void> {
  const pipe = asPipe(client);
  let [isWaitingForPod, hasClientFinished] = [true, false];
  let linger: Timer | undefined;
  const setWaiting = (isWaiting: boolean): void => {
    isWaitingForPod = isWaiting;
    linger?.cancel();
    if (isWaiting && hasClientFinished) linger = clock.setTimer(LINGER_MS, () => channels.close());
  };
  const sendAll = async (): Promise<void> => {
    for await (const data of client.iterator({ destroyOnReturn: false })) {
      if (!await channels.send(DATA, data)) return;
    }
    hasClientFinished = true;
    setWaiting(isWaitingForPod);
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
      setWaiting(false);
      if (channel !== DATA) complaint += data;
      else if (await untilAborted(write(pipe ?? client, data), signal)) return;
      setWaiting(true);
    }
  } finally {
    pipe?.destroy();
    setWaiting(false);
  }
  if (complaint) throw new ConnectionError(complaint);
  if (!channels.wasClosed) throw new ConnectionError("Lost the connection to the pod");
}

/** Resolves with an error if the client has gone. */
function write(client: Socket, data: Uint8Array): Promise<Error | null | undefined> {
  return new Promise((resolve) => client.write(data, resolve));
}

/**
 * A second way to write to a socket, where one is needed. Once the peer has half-closed, Deno fails
 * any TCP write that has to wait. It does not do that to a pipe, which no public call can open here.
 */
function asPipe(socket: Socket): Socket | undefined {
  const descriptor = deno && (socket as Untyped)._handle?.fdForIpc?.();
  if (!(descriptor >= 0)) return undefined;
  const handle = new ((globalThis.process as Untyped).binding("pipe_wrap").Pipe)(0);
  handle.open(descriptor);
  return new (socket as Untyped).constructor({ handle, readable: false }).on("error", () => {});
}
