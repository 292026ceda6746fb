import { configMap } from "./problems.ts";

const MIB = 2 ** 20;
const HEAD = configMap("a");
const JSON_OBJECT = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}';
// 50,001 objects of this size nearly fill the 64 MiB, and would take seconds to parse.
const BULKY = `${HEAD}data:\n${"  key: value\n".repeat(85)}`;
const asItem = (yaml: string) => `- ${yaml.trimEnd().replaceAll("\n", "\n  ")}\n`;
const BULKY_ITEM = asItem(BULKY);

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const bomb = (levels: number, seed: string, wrap: (aliases: string) => string) =>
  `${HEAD}a0: &a0 ${seed}\n` +
  lines(levels, (i) => `a${i + 1}: &a${i + 1} ${wrap(new Array(9).fill(`*a${i}`).join())}`);

const ALIAS_BOMB = bomb(12, "lol", (aliases) => `[${aliases}]`);
const DEEP = `${HEAD}v: ${"[".repeat(300)}${"]".repeat(300)}\n`;
const afterDocuments = (last: string) => [`${`${BULKY}---\n`.repeat(49_000)}${last}`];
const afterItems = (
  last: string,
) => [`kind: List\nitems:\n${BULKY_ITEM.repeat(45_000)}${asItem(last)}`];

const LINES = /limit of 5,000,000 lines/;
const BYTES = /larger than the limit of 64 MiB/;
const OBJECTS = /limit of 50,000 objects/;
const LEVELS = /limit of 200 levels/;
const ALIASES = /aliases expand the input beyond the limit of 64 MiB/;

export const LARGEST_VALID = () => afterDocuments(HEAD);

/** The files of a folder that passes a limit, and the message that names it. */
export const OVERSIZED: Record<string, [RegExp, () => string[]]> = {
  "one large file": [BYTES, () => ["#".repeat(64 * MIB + 1)]],
  "files that are too large together": [BYTES, () => new Array(3).fill("#".repeat(22 * MIB))],
  "too many documents": [OBJECTS, () => [`${BULKY}---\n`.repeat(50_001)]],
  "too many objects in all files": [
    OBJECTS,
    () => new Array(3).fill(`${BULKY}---\n`.repeat(16_667)),
  ],
  "a long YAML list": [OBJECTS, () => [`items:\n${BULKY_ITEM.repeat(50_001)}kind: List\n`]],
  "a long list in brackets": [OBJECTS, () => [`{kind: List, items: [${"{},".repeat(20 * MIB)}]}`]],
  "a long JSON list": [OBJECTS, () => [`{"kind": "List", "items": [${"{},".repeat(20 * MIB)}{}]}`]],
  "a long JSON stream": [OBJECTS, () => [JSON_OBJECT.repeat(900_000)]],
  "deep brackets": [LEVELS, () => [`${HEAD}v: ${"[".repeat(60 * MIB)}`]],
  "deep blocks": [LEVELS, () => [`${HEAD}v:\n${"- ".repeat(MIB)}a`]],
  "deep JSON": [LEVELS, () => ['{"a":'.repeat(12 * MIB)]],
  "deep aliases": [
    LEVELS,
    () => [`a0: &a0 1\n${lines(300, (i) => `a${i + 1}: &a${i + 1} [*a${i}]`)}`],
  ],
  "an alias bomb": [ALIASES, () => [ALIAS_BOMB]],
  "a bomb of empty maps": [ALIASES, () => [bomb(12, "{}", (aliases) => `[${aliases}]`)]],
  "a bomb of long text": [ALIASES, () => [bomb(2, "x".repeat(MIB), (aliases) => `[${aliases}]`)]],
  "many small bombs": [ALIASES, () => [`${bomb(4, "lol", (all) => `[${all}]`)}---\n`.repeat(5000)]],
  "a merge bomb": [ALIASES, () => [
    bomb(5000, `{${lines(5000, (i) => `k${i}: 1,`)}}`, (aliases) => `{<<: [${aliases}]}`),
  ]],
  "a bomb after 55 MB of documents": [ALIASES, () => afterDocuments(ALIAS_BOMB)],
  "a bomb after 55 MB of list items": [ALIASES, () => afterItems(ALIAS_BOMB)],
  "a bomb after 55 MB of keys": [
    ALIASES,
    () => [`data:\n${"  key: a longer value\n".repeat(2_700_000)}${ALIAS_BOMB}`],
  ],
  "a bomb after 55 MB of harmless aliases": [
    ALIASES,
    () => [`${BULKY}a: &a 1\nb: *a\n---\n`.repeat(49_000), ALIAS_BOMB],
  ],
  "deep brackets after 55 MB of documents": [LEVELS, () => afterDocuments(DEEP)],
  "deep blocks after 55 MB of list items": [LEVELS, () => afterItems(`v:\n${"- ".repeat(300)}a`)],
  "a long list in brackets after 55 MB": [
    OBJECTS,
    () => afterDocuments(`{kind: List, items: [${"{},".repeat(50_001)}]}`),
  ],
  "many short lists": [
    OBJECTS,
    () => [
      `kind: List\nitems:\n${BULKY_ITEM.repeat(7)}---\n`.replaceAll("value", "v").repeat(7143),
    ],
  ],
  "a syntax error before 60 million blank lines": [LINES, () => [`a: b: c\n${"\n".repeat(60e6)}`]],
  "a value of 60 million blank lines": [LINES, () => [`a: b${"\n".repeat(60e6)}  c: [`]],
  "60 million lines that end in CR": [LINES, () => [`a: b: c${"\r".repeat(60e6)}`]],
  "30 million comments": [LINES, () => [`a: b: c\n${"#\n".repeat(30e6)}`]],
  "a chain of merges": [ALIASES, () => [
    `a0: &a0 {}\n${lines(20_000, (i) => `a${i + 1}: &a${i + 1} {<<: *a${i}, k${i}: 1}`)}`,
  ]],
};
