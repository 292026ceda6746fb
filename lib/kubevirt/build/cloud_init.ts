import { unicodeEscape } from "../../core/escape.ts";
import { stringifyJson } from "../../core/json.ts";
import type { Fields } from "../../core/object.ts";
import { type Path, pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { CLOUD_INIT_SOURCES } from "./device_rules.ts";
import { derived, given, merge, mergeAt, moved } from "./layers.ts";

const HEADER = "#cloud-config\n";
const LATE_HEADER = /^\s*(---|```\w*)\s*\n#cloud-config\s/;
const GENERATING = ["user", "password", "sshKeys", "config"];
// JSON may hold these bare, but cloud-init's YAML parser refuses them or reads a line break.
const UNSAFE_IN_YAML = /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g;

export const ONE_USER_DATA = "cloud-init takes its user data from one source; keep one";

/** Adds the cloud-init volume, and the access credentials that may depend on it. */
export function addCloudInit(
  instance: Fields,
  options: Fields,
  attach: (disk: Fields, source: Fields) => void,
  problems: Problems,
): void {
  const findVolume = (): Fields | undefined =>
    instance.volumes?.find((volume: Fields) => given(volume, CLOUD_INIT_SOURCES).length > 0);
  const add = (source: Fields, path: Path): void => {
    const existing = findVolume();
    const isInherited = existing && pathOf(existing)[0] === "definition";
    attach(derived({ name: isInherited && existing.name || "cloudinitdisk" }, path), source);
  };

  const forms = ["cloudInit", "cloudInitNoCloud"];
  const option = problems.atMostOne(options, forms, "both describe the same volume; keep one");
  if (option) {
    if (LATE_HEADER.test(options[option].userData ?? "")) {
      const reason =
        "cloud-init ignores it unless #cloud-config is first; remove the line above that";
      problems.refuse(pathOf(options[option], "userData"), reason);
    }
    const place = options[option].configDrive ? "cloudInitConfigDrive" : "cloudInitNoCloud";
    const source = option === "cloudInit" ? expand(options[option], problems) : options[option];
    add(derived({ [place]: source }, [option]), [option]);
  }

  if (!options.accessCredentials) return;
  instance.accessCredentials = options.accessCredentials.map((entry: Fields) =>
    toCredential(entry, problems, () => {
      const path = pathOf(entry);
      if (!findVolume()) add(derived({ cloudInitNoCloud: { userData: HEADER } }, path), path);
      return findVolume()?.cloudInitConfigDrive ? { configDrive: {} } : { noCloud: {} };
    })
  );
}

function expand(cloudInit: Fields, problems: Problems): Fields {
  return mergeAt(
    pathOf(cloudInit),
    generateUserData(cloudInit, problems),
    moved(cloudInit, "userData", "userData"),
    moved(cloudInit, "secret", "secretRef.name"),
    moved(cloudInit, "networkData", "networkData"),
    moved(cloudInit, "networkSecret", "networkDataSecretRef.name"),
  );
}

function generateUserData(cloudInit: Fields, problems: Problems): Fields {
  // If the result is too long, the largest part is the one to name.
  const size = (key: string): number => stringifyJson(cloudInit[key]).length;
  const [largest] = given(cloudInit, GENERATING).sort((a, b) => size(b) - size(a));
  if (!largest) return {};
  for (const key of given(cloudInit, GENERATING)) {
    for (const other of given(cloudInit, ["userData", "secret"])) {
      problems.conflict(pathOf(cloudInit, key), pathOf(cloudInit, other), ONE_USER_DATA);
    }
  }

  const { user, password, sshKeys, config } = cloudInit;
  sshKeys?.forEach((key: string, index: number) => {
    if (!key.includes("PRIVATE KEY-----")) return;
    problems.refuse(pathOf(sshKeys, index), "it is a private key; give the public one, from .pub");
  });
  const json = stringifyJson({
    user,
    password,
    chpasswd: password === undefined ? undefined : { expire: false },
    ssh_authorized_keys: sshKeys?.map((key: string) => key.trim()),
    ...config,
  }).replace(UNSAFE_IN_YAML, unicodeEscape);
  return moved(cloudInit, largest, "userData", () => `${HEADER}${json}\n`);
}

function toCredential(entry: Fields, problems: Problems, throughCloudInit: () => Fields): Fields {
  const path = pathOf(entry);
  const key = problems.atMostOne(entry, ["sshSecret", "passwordSecret"], "give each its own entry");
  if (!key) {
    problems.lacks(path, "it needs sshSecret or passwordSecret");
    return {};
  }
  const source = moved(entry, key, "source.secret.secretName");
  const by = (method: Fields): Fields =>
    merge(source, derived({ propagationMethod: method }, path));
  if (key === "sshSecret") {
    const method = entry.users ? moved(entry, "users", "qemuGuestAgent.users") : throughCloudInit();
    return derived({ sshPublicKey: by(method) }, path);
  }
  problems.atMostOne(entry, [key, "users"], "the Secret's own keys name the users; remove users");
  return derived({ userPassword: by({ qemuGuestAgent: {} }) }, path);
}
