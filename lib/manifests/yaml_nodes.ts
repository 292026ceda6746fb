import { isFields, jsonEqual, setOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { type Allowance, LimitError, MOST_LEVELS, MOST_OBJECTS } from "./limits.ts";
import { type Origin, originAt, setOrigin } from "../core/origin.ts";
import { blankKeys } from "../core/unset_values.ts";
import { IDENTITY_KEYS, repeatedKeyFault } from "./repeated_keys.ts";
import { MERGE_TAG, resolvePlain } from "./scalars.ts";
import type { DocumentText } from "./split_documents.ts";
import { yamlError } from "./yaml_error.ts";

/** The part of the parser's state that describes the node at hand. */
export interface NodeState {
  input: string;
  position: number;
  line: number;
  lineStart: number;
  lineIndent: number;
  depth: number;
  /** `null` for an alias or an empty node. */
  kind: string | null;
  /** `?` for a scalar with neither quotes nor a tag. */
  tag: string | null;
  anchor: string | null;
  anchorMap: Fields;
  result: unknown;
}

// The parser's depth also counts a scalar, and the first bracket of a path twice.
const DEEPEST_NODE = MOST_LEVELS + 2;
// What a copied value costs beyond its text. Charging for memory stops a bomb of empty lists early.
const SCALAR_BYTES = 16;
const KEY_BYTES = 32;
const COLLECTION_BYTES = 32;
// Takes the place of `<<`, so that the parser does not merge by its own precedence.
const MERGE_MARK = "\0<<";
const MAP_AS_KEY = String({});
const BAD_KEY = "a key must be text, not null, a list or a map";
const LARGE_DOCUMENT = 64 * 1024;
const COLON = /\s*:/y;

/**
 * Follows the parser through one document and makes each node what kubectl would: its scalars, keys
 * and merges. It also expands aliases within the limits, and notes where list items start.
 */
export class YamlNodes {
  readonly #document: DocumentText;
  readonly #allowance: Allowance;
  readonly #hasEscapedSlash: boolean;
  /** By depth: the line on which the open node starts. */
  readonly #lines: number[] = [];
  /** By depth: the keys of the open map, from its first merge on. */
  readonly #keysSinceMerge: (string[] | undefined)[] = [];
  /** By depth: whether the open node is the value of an `items` key. */
  readonly #isItems: boolean[] = [];
  readonly #identity = new Map<unknown, unknown>();
  /** The one of `IDENTITY_KEYS` whose value comes next. */
  #identityKey?: { key: unknown; line: number };
  #finishedAnchors?: Set<unknown>;
  #blankKeys?: Set<string>;
  #previous: unknown;
  #start = 0;
  #topDepth = 0;
  #topItems = 0;
  #ended = false;

  constructor(document: DocumentText, allowance: Allowance) {
    this.#document = document;
    this.#allowance = allowance;
    this.#hasEscapedSlash = document.text.includes("\\/");
  }

  open(state: NodeState): void {
    if (state.depth > DEEPEST_NODE) throw new LimitError("levels", this.#origin(state.line));
    this.#lines[state.depth] = state.line;
    this.#start = state.position;
  }

  close(state: NodeState): void {
    const { depth, kind, tag } = state;
    this.#topDepth ||= depth;
    if (tag === "?") this.#closePlain(state);
    else if (kind === "mapping") this.#closeMap(state);
    else if (kind === null && tag === null && state.result !== null) this.#closeAlias(state);
    else if (kind === "scalar" && this.#hasEscapedSlash) this.#refuseEscapedSlash(state);

    const { result } = state;
    const isBlank = kind === null && result === null;
    if (isBlank) (this.#blankKeys ??= new Set()).add(String(this.#previous));
    this.#previous = typeof result === "object" ? "" : result;
    if (typeof result === "string" && state.input.length > LARGE_DOCUMENT) {
      state.result = compact(result, state.input);
    }
    if (typeof result === "object") {
      if (isKey(state)) this.#fail(state.line, BAD_KEY);
      if (state.anchor !== null) (this.#finishedAnchors ??= new Set()).add(result);
    } else if (typeof result === "number" && !Number.isFinite(result)) {
      this.#fail(state.line, "JSON has no .inf or .nan; quote the value if it is text");
    } else if (result === "<<" || this.#keysSinceMerge[depth]) {
      this.#noteKey(state);
    }
    this.#isItems[depth] = result === "items" && isKey(state);
    if (depth === this.#topDepth) this.#closeTopLevel(state);
    else if (depth < this.#topDepth) this.#identity.clear();
    if (depth === 1) this.#closeRoot(state);
  }

  #closeTopLevel(state: NodeState): void {
    const { result } = state;
    if (!this.#identityKey) {
      if (!IDENTITY_KEYS.includes(result) || !isKey(state)) return;
      this.#identityKey = { key: result, line: state.line };
      return;
    }
    const { key, line } = this.#identityKey;
    this.#identityKey = undefined;
    if (this.#identity.has(key) && !jsonEqual(this.#identity.get(key), result)) {
      this.#fail(line, repeatedKeyFault(key));
    }
    this.#identity.set(key, result);
  }

  #closePlain(state: NodeState): void {
    if (typeof state.result !== "string") return;
    state.result = resolvePlain(state.result);
    if (state.anchor !== null) state.anchorMap[state.anchor] = state.result;
  }

  #closeMap(state: NodeState): void {
    const { depth } = state;
    const map = state.result as Fields;
    if (MAP_AS_KEY in map && !state.input.includes(MAP_AS_KEY)) this.#fail(state.line, BAD_KEY);
    if (this.#blankKeys) blankKeys.set(map, this.#blankKeys);
    const keys = this.#keysSinceMerge[depth + 1];
    if (keys) {
      this.#keysSinceMerge[depth + 1] = undefined;
      this.#merge(map, keys, this.#lines[depth]!);
    }
    if (!this.#isItems[depth - 1]) return;
    const origin = this.#origin(this.#lines[depth]!);
    setOrigin(map, origin);
    if (depth - 1 === this.#topDepth && ++this.#topItems > MOST_OBJECTS) {
      throw new LimitError("objects", origin);
    }
  }

  /** Copies, so that a script that edits one place does not edit the other. */
  #closeAlias(state: NodeState): void {
    const { result, depth } = state;
    const line = this.#lines[depth]!;
    if (typeof result === "object" && !this.#finishedAnchors?.has(result)) {
      this.#fail(line, "an alias refers to a value that contains it");
    }
    state.result = this.#copy(result, depth, this.#origin(line));
    // A node on a line of its own closes twice, and must not look like an alias again.
    state.kind = Array.isArray(result) ? "sequence" : isFields(result) ? "mapping" : "scalar";
  }

  #closeRoot({ result }: NodeState): void {
    if (this.#ended && result !== null) {
      this.#fail(this.#lines[1]!, "text follows the end marker ...; start a document with ---");
    }
    this.#ended = true;
  }

  #noteKey(state: NodeState): void {
    if (!isKey(state)) return;
    const isMerge = state.result === "<<" && (state.tag === "?" || state.tag === MERGE_TAG);
    if (isMerge) {
      this.#keysSinceMerge[state.depth] ??= [];
      state.result = `${MERGE_MARK}${state.position}`;
      state.tag = "!";
    }
    this.#keysSinceMerge[state.depth]?.push(String(state.result));
  }

  /** Keys take effect in the order written, so a merge overrides the keys before it. */
  #merge(map: Fields, keys: string[], line: number): void {
    const origin = this.#origin(line);
    for (const [key, value] of keys.map((key) => [key, map[key]] as const)) {
      if (!key.startsWith(MERGE_MARK)) {
        setOwn(map, key, value);
        continue;
      }
      delete map[key];
      for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
        if (!isFields(source)) this.#fail(line, "<< takes a map or a list of maps");
        const names = Object.keys(source);
        this.#allowance.spendBytes(names.length * KEY_BYTES, origin, "aliases");
        for (const name of names) setOwn(map, name, source[name]);
      }
    }
  }

  #copy(value: unknown, depth: number, origin: Origin): unknown {
    if (typeof value !== "object" || value === null) {
      const bytes = SCALAR_BYTES + (typeof value === "string" ? value.length : 0);
      this.#allowance.spendBytes(bytes, origin, "aliases");
      return value;
    }
    if (depth > DEEPEST_NODE) throw new LimitError("levels", origin);
    this.#allowance.spendBytes(COLLECTION_BYTES, origin, "aliases");
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1, origin));
    const copy: Fields = {};
    if (this.#blankKeys) blankKeys.set(copy, this.#blankKeys);
    for (const key of Object.keys(value)) {
      this.#allowance.spendBytes(KEY_BYTES + key.length, origin, "aliases");
      setOwn(copy, key, this.#copy((value as Fields)[key], depth + 1, origin));
    }
    return copy;
  }

  #refuseEscapedSlash({ input, position, line }: NodeState): void {
    if (input[position - 1] !== '"') return;
    const source = input.slice(this.#start, position);
    if (!/^\s*(?:[&!]\S*\s+)*"/.test(source)) return;
    if (source.replaceAll("\\\\", "").includes("\\/")) {
      this.#fail(line, "an escaped slash is valid only in JSON; remove the backslash");
    }
  }

  #origin(offset: number): Origin {
    return originAt(this.#document.file, this.#document.line + offset);
  }

  #fail(offset: number, reason: string): never {
    throw yamlError(this.#document, offset, reason);
  }
}

/**
 * The parser makes a value of slices, one a line, and each keeps the whole document in memory.
 * Reading from a value joins them. A short value may be just one, so it is copied.
 */
function compact(value: string, document: string): string {
  value.charCodeAt(0);
  return value.length > document.length / 2 ? value : ` ${value}`.slice(1);
}

/** Whether a colon follows the node, other than one that begins the next key, as in `:name: x`. */
function isKey({ input, position, lineStart, lineIndent }: NodeState): boolean {
  COLON.lastIndex = position;
  if (!COLON.test(input)) return false;
  const after = COLON.lastIndex;
  const startsLine = position <= lineStart + lineIndent ||
    input.slice(position, after).includes("\n");
  return !startsLine || /\s/.test(input.charAt(after));
}
