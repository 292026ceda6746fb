// Hides secrets in text that a server or a container wrote.
import { unicodeEscape } from "./escape.ts";
import { MASK } from "./secrets.ts";

/** A JSON web token, or one of OpenShift, Google, EKS or Rancher. */
export const TOKEN =
  /\b(?:eyJ[\w-]{8,}\.|sha256~|ya29\.|k8s-aws-v1\.|(?:kubeconfig|token)-[\w-]{1,40}:(?=\w{40}))[\w.-]+/g;
// Not the tag of an image with a digest.
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)([^\s/]+)(?=@(?!sha256:))/g;
const QUERY_PASSWORD = /([?&;](?:password|pwd)=)([^\s&;"']+)/gi;
const SETTING = /((?:password|passwd|secret|token)["']? ?[:=] ?["']?)([^\s"',}]{6,})/gi;
// Masking anything shorter would garble the message, and reveal the value by doing so.
const SHORTEST_SCRUBBED = 4;

/** A function that hides each of `secrets`, however it is spelt, tokens, and the passwords of URLs. */
export function scrubber(secrets: readonly string[]): (text: string) => string {
  const values = [...new Set(secrets.flatMap(spellingsOf))]
    .filter((value) => value.length >= SHORTEST_SCRUBBED);
  const hideAsIs = hider(values);
  // Any word decodes to some bytes that are no text.
  const hide = hider(values.filter((value) => !value.includes("\ufffd")));
  // Encoders differ in what they escape, so the text is decoded instead.
  const hideEscaped = (word: string): string => {
    const readings = [word, word.replaceAll("+", " ")].map(unescapeUrl);
    return hide(readings.find((reading) => hide(reading) !== reading) ?? word);
  };
  const hideBase64 = (word: string): string => {
    const decoded = Buffer.from(word, "base64").toString();
    return hide(decoded) === decoded ? word : MASK;
  };
  return (text) =>
    hideAsIs(text)
      .replace(/\S+/g, (word) => /[%+]/.test(word) ? hideEscaped(word) : word)
      .replace(/[\w+/-]{8,}=*/g, hideBase64)
      .replace(URL_PASSWORD, `$1${MASK}`)
      .replace(QUERY_PASSWORD, `$1${MASK}`)
      .replace(TOKEN, MASK);
}

export function scrub(text: string, secrets: readonly string[]): string {
  return scrubber(secrets)(text);
}

/** One pass over the text, however many values there are and however they overlap. */
function hider(values: readonly string[]): (text: string) => string {
  const byStart = Map.groupBy(values, (value) => value.slice(0, SHORTEST_SCRUBBED));
  return (text) => {
    let shown = "";
    let end = 0;
    for (let at = 0; at < text.length; at++) {
      for (const value of byStart.get(text.slice(at, at + SHORTEST_SCRUBBED)) ?? []) {
        if (at + value.length <= end || !text.startsWith(value, at)) continue;
        if (at >= end) shown += text.slice(end, at) + MASK;
        end = at + value.length;
      }
    }
    return shown + text.slice(end);
  };
}

function spellingsOf(secret: string): string[] {
  const decoded = Buffer.from(secret, "base64");
  return [
    secret,
    Buffer.from(secret).toString("base64"),
    decoded.toString(),
    decoded.toString("hex"),
  ]
    // A webhook or a program may quote just one line, or the password in it.
    .flatMap((value) => [value, value.trim(), ...value.split("\n").map((line) => line.trim())])
    .flatMap((value) => [value, ...passwordsIn(value)])
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .flatMap((value) => [value, value.replace(/[<>&]/g, unicodeEscape)]);
}

function passwordsIn(text: string): string[] {
  return [URL_PASSWORD, QUERY_PASSWORD, SETTING]
    .flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match[2]!))
    .flatMap((password) => [password, unescapeUrl(password)]);
}

/** Unlike `decodeURIComponent`, it takes a stray `%`. */
function unescapeUrl(text: string): string {
  return text.replace(
    /(%[\da-f]{2})+/gi,
    (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
}
