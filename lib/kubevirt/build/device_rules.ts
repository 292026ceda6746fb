import {
  choice,
  closed,
  complete,
  DNS_LABEL,
  DNS_NAME,
  FLAG,
  integer,
  list,
  MAP,
  map,
  TEXT,
  text,
  WORD,
} from "../../core/rules.ts";
import { REFERENCE, SIZE } from "./common_rules.ts";

export const DISK_TARGETS = ["disk", "cdrom", "lun"];
export const BINDINGS = ["bridge", "masquerade", "sriov", "passtBinding", "binding"];
export const RETIRED_BINDINGS = ["slirp", "passt", "macvtap"];
export const CLOUD_INIT_SOURCES = ["cloudInitNoCloud", "cloudInitConfigDrive"];

const NAMED = { required: ["name"] };
const BUS = choice("virtio", "sata", "scsi", "usb");
const SECRET_REFERENCE = complete({ name: DNS_NAME }, NAMED);

export const DISK = complete({
  name: DNS_LABEL,
  disk: complete({ bus: BUS, readonly: FLAG, pciAddress: WORD }),
  cdrom: complete({ bus: BUS, readonly: FLAG, tray: TEXT }),
  lun: complete({ bus: BUS, readonly: FLAG, reservation: FLAG }),
  bootOrder: integer(1),
  serial: text("up to 256 letters, digits, _, +, - and dots", /^[\w.+-]{1,256}$/),
  cache: TEXT,
  io: TEXT,
  errorPolicy: TEXT,
  dedicatedIOThread: FLAG,
  shareable: FLAG,
  changedBlockTracking: FLAG,
  blockSize: MAP,
  tag: TEXT,
}, NAMED);

// The data is plain TEXT, because a rule with `valid` would quote it.
export const CLOUD_INIT_SOURCE = closed({
  userData: TEXT,
  userDataBase64: TEXT,
  secretRef: SECRET_REFERENCE,
  networkData: TEXT,
  networkDataBase64: TEXT,
  networkDataSecretRef: SECRET_REFERENCE,
}, { hints: { userDataSecretRef: 'did you mean "secretRef"?' } });

export const VOLUME = complete({
  name: DNS_LABEL,
  containerDisk: complete({
    image: text("an image, such as quay.io/containerdisks/fedora", /^\S+$/),
    path: text("an absolute path", /^\//),
    imagePullPolicy: choice("Always", "IfNotPresent", "Never"),
    imagePullSecret: TEXT,
  }, { required: ["image"] }),
  persistentVolumeClaim: complete({ claimName: DNS_NAME, readOnly: FLAG, hotpluggable: FLAG }, {
    required: ["claimName"],
  }),
  dataVolume: complete({ name: DNS_NAME, hotpluggable: FLAG }, NAMED),
  emptyDisk: complete({ capacity: SIZE }, { required: ["capacity"] }),
  cloudInitNoCloud: CLOUD_INIT_SOURCE,
  cloudInitConfigDrive: CLOUD_INIT_SOURCE,
  configMap: MAP,
  secret: MAP,
  serviceAccount: MAP,
  sysprep: MAP,
  ephemeral: MAP,
  hostDisk: MAP,
  containerPath: MAP,
  downwardAPI: MAP,
  downwardMetrics: MAP,
  memoryDump: MAP,
}, NAMED);

export const CLAIM_FIELDS = {
  accessModes: list(choice("ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany", "ReadWriteOncePod")),
  storageClassName: TEXT,
  volumeMode: choice("Filesystem", "Block", "FromStorageProfile"),
};

export const CLAIM = map({ ...CLAIM_FIELDS, resources: map({ requests: map({ storage: SIZE }) }) });
const CLONED = complete({ name: DNS_NAME, namespace: DNS_LABEL }, NAMED);

export const DATA_SOURCE = complete({
  // A URL may hold a password, so it is never quoted.
  http: map({ url: TEXT }, { required: ["url"] }),
  registry: map({ url: TEXT }),
  blank: MAP,
  pvc: CLONED,
  snapshot: CLONED,
  upload: MAP,
  s3: MAP,
  gcs: MAP,
  imageio: MAP,
  vddk: MAP,
});

export const SOURCE_REFERENCE = complete({ kind: WORD, ...CLONED.fields }, {
  required: ["kind", "name"],
});

export const DATA_VOLUME_TEMPLATE = map({
  metadata: map({ name: DNS_NAME }, NAMED),
  spec: map({ source: DATA_SOURCE, sourceRef: SOURCE_REFERENCE, pvc: CLAIM, storage: CLAIM }),
}, { required: ["metadata"] });

const NETWORK_NAME = text("letters, digits, _ and -", /^[\w-]+$/);
const PORT_NUMBER = integer(1, 65_535);
const MAC = /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}[\da-f]{2}|(?:[\da-f]{4}\.){2}[\da-f]{4})$/i;

export const PORT = complete({ port: PORT_NUMBER, protocol: choice("TCP", "UDP"), name: TEXT }, {
  required: ["port"],
});

export const INTERFACE = complete({
  name: NETWORK_NAME,
  ...Object.fromEntries([...BINDINGS, ...RETIRED_BINDINGS].map((binding) => [binding, MAP])),
  binding: complete({ name: WORD }, NAMED),
  model: choice("e1000", "e1000e", "igb", "ne2k_pci", "pcnet", "rtl8139", "virtio"),
  macAddress: text("six bytes, such as 02:00:00:aa:bb:01", MAC),
  ports: list(PORT),
  portRanges: list(MAP),
  bootOrder: integer(1),
  pciAddress: WORD,
  acpiIndex: integer(0),
  dhcpOptions: MAP,
  state: TEXT,
  tag: TEXT,
}, NAMED);

export const NETWORK = complete({
  name: NETWORK_NAME,
  pod: MAP,
  multus: complete({ networkName: REFERENCE, default: FLAG }, { required: ["networkName"] }),
  resourceClaim: MAP,
}, NAMED);

export const INPUT = complete({ name: WORD, bus: choice("virtio", "usb"), type: TEXT }, NAMED);
