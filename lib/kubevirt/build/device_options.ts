import type { Fields } from "../../core/object.ts";

/** How the guest sees a disk. Give at most one of `disk`, `cdrom` and `lun`. */
export interface VmDiskDevice {
  /**
   * A hard disk. `pciAddress` needs the virtio bus, and a SATA disk cannot be read-only.
   * @default { bus: "virtio" }
   */
  disk?: { bus?: "virtio" | "sata" | "scsi" | "usb"; readonly?: boolean; pciAddress?: string };
  /** A CD-ROM drive, on the SATA bus unless given. With no source it is empty. */
  cdrom?: { bus?: "sata" | "scsi" | "usb"; readonly?: boolean; tray?: "open" | "closed" };
  /** A block device passed through, from a claim or a data volume. */
  lun?: { bus?: "virtio" | "sata" | "scsi" | "usb"; readonly?: boolean; reservation?: boolean };
  /** From 1, and unique among disks and interfaces. If no device has one, the first disk boots. */
  bootOrder?: number;
  /** The serial number that the guest sees. */
  serial?: string;
  /** How the host caches. */
  cache?: "none" | "writethrough" | "writeback";
  /** How QEMU does its I/O. */
  io?: "native" | "threads";
  /** What happens after an I/O error. */
  errorPolicy?: "stop" | "ignore" | "report" | "enospace";
  /** Gives the disk an I/O thread of its own. Needs the virtio bus. */
  dedicatedIOThread?: boolean;
  /** Lets several VMs write to the volume. */
  shareable?: boolean;
  /** Tracks changed blocks, for incremental backups. */
  changedBlockTracking?: boolean;
  /** The block size that the guest sees. */
  blockSize?: {
    custom?: { logical?: number; physical?: number; discardGranularity?: number };
    matchVolume?: { enabled?: boolean };
  };
  /** Identifies the device in the guest's config drive metadata. */
  tag?: string;
}

/** A disk and its volume. Give one of `image`, `pvc` and `volume`. */
export interface VmDisk extends VmDiskDevice {
  /**
   * The name of both the disk and the volume.
   * @default "disk<position>", counted from 0
   */
  name?: string;
  /** A container disk. Writes to it are lost when the VM stops. */
  image?: string;
  /** The name of an existing PersistentVolumeClaim. */
  pvc?: string;
  /** Any one of KubeVirt's volume sources. */
  volume?: {
    containerDisk?: {
      image?: string;
      path?: string;
      imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
      imagePullSecret?: string;
    };
    persistentVolumeClaim?: { claimName: string; readOnly?: boolean; hotpluggable?: boolean };
    dataVolume?: { name: string; hotpluggable?: boolean };
    emptyDisk?: { capacity: string };
    ephemeral?: { persistentVolumeClaim: { claimName: string } };
    configMap?: { name: string; optional?: boolean; volumeLabel?: string };
    secret?: { secretName: string; optional?: boolean; volumeLabel?: string };
    serviceAccount?: { serviceAccountName: string };
    sysprep?: { configMap?: { name: string }; secret?: { name: string } };
    [source: string]: object | undefined;
  };
}

/** What kind of storage a data volume gets. */
export interface VmStorage {
  /** Live migration needs `ReadWriteMany`. */
  accessModes?:
    readonly ("ReadWriteOnce" | "ReadWriteMany" | "ReadOnlyMany" | "ReadWriteOncePod")[];
  /** The storage class, if not the cluster's default. */
  storageClassName?: string;
  /** Whether the disk is a file or a block device. */
  volumeMode?: "Filesystem" | "Block";
}

/** A DataVolume with its disk and volume. Give exactly one source. */
export interface VmDataVolume extends VmDiskDevice, VmStorage {
  /**
   * The name of all three, which no other DataVolume in the namespace may have. Only the first
   * entry may leave it out.
   * @default "dv0" for the disk and volume, and "<VM>-dv0" for the DataVolume
   */
  name?: string;
  /** Source: the URL of a disk image. */
  http?: string;
  /** Source: a container disk, such as `quay.io/containerdisks/fedora`. */
  registry?: string;
  /** Source: an empty disk. */
  blank?: boolean;
  /** Source: a claim to copy, as `namespace/name`, or `name` if the VM has a `namespace`. */
  clone?: string;
  /** Source: a VolumeSnapshot, named as for `clone`. */
  snapshot?: string;
  /** Source: a DataSource, as `name` or `namespace/name`. */
  dataSource?: string;
  /** Source: CDI's own `source`, such as `{ s3: { url } }`. */
  source?: Fields;
  /** Source: CDI's own `sourceRef`. */
  sourceRef?: { kind: string; name: string; namespace?: string };
  /** Such as `20Gi`. Optional only when copying a claim, a snapshot or a DataSource. */
  size?: string;
  /**
   * An exact claim, in place of `size` and the fields beside it, whose gaps CDI fills from the
   * storage profile. `storage` is the size, and the access mode is `ReadWriteOnce` unless given.
   */
  pvc?: VmStorage & { storage: string };
}

/** An interface and its network. Give at most one binding. */
export interface VmInterface extends Pick<VmDiskDevice, "bootOrder" | "tag"> {
  /**
   * The name of both the interface and the network.
   * @default "net<position>" on a Multus network, and otherwise "default"
   */
  name?: string;
  /** A NetworkAttachmentDefinition, as `name` or `namespace/name`. Excludes `network`. */
  multus?: string;
  /**
   * One of KubeVirt's network sources.
   * @default { pod: {} }
   */
  network?: {
    pod?: { vmNetworkCIDR?: string; vmIPv6NetworkCIDR?: string };
    multus?: { networkName: string; default?: boolean };
    resourceClaim?: { claimName: string; requestName: string };
  };
  /** Binding: NAT, as `{}`. The default on the pod network, and valid only there. */
  masquerade?: Record<string, never>;
  /** Binding: a bridge, as `{}`. The default on any other network. */
  bridge?: Record<string, never>;
  /** Binding: an SR-IOV function, as `{}`. */
  sriov?: Record<string, never>;
  /** Binding: passt, as `{}`. */
  passtBinding?: Record<string, never>;
  /** Binding: a plugin that the cluster has registered. */
  binding?: { name: string };
  /** The ports that reach the guest. With none listed, all do. */
  ports?: readonly (number | { port: number; protocol?: "TCP" | "UDP"; name?: string })[];
  /** Ranges of ports that reach the guest. */
  portRanges?: readonly { start: number; end: number; protocol: "TCP" | "UDP" }[];
  /** The card that the guest sees. */
  model?: "virtio" | "e1000" | "e1000e" | "igb" | "ne2k_pci" | "pcnet" | "rtl8139";
  /** Such as `02:00:00:aa:bb:01`. */
  macAddress?: string;
  /** Such as `0000:81:00.1`. */
  pciAddress?: string;
  /** Gives the interface a stable name in the guest. */
  acpiIndex?: number;
  /** What the guest is told over DHCP. */
  dhcpOptions?: Fields;
  /** The state of the link. `absent` unplugs the interface. */
  state?: "up" | "down" | "absent";
}

/**
 * What cloud-init does. `user`, `password`, `sshKeys` and `config` together make the user data, and
 * exclude `userData` and `secret`. Inline user data and network data take up to 2048 bytes each.
 */
export interface VmCloudInit {
  /** The name of the default user. */
  user?: string;
  /** That user's password. Whoever can read the VM can read it; `secret` avoids that. */
  password?: string;
  /** That user's public keys. */
  sshKeys?: readonly string[];
  /** Any other cloud-config, such as `{ packages: ["nginx"] }`. Its keys win over those above. */
  config?: Fields;
  /** The whole user data, as it is. */
  userData?: string;
  /** The name of a Secret that holds the user data under the key `userdata`. */
  secret?: string;
  /** The network configuration, as it is. */
  networkData?: string;
  /** The name of a Secret that holds the network configuration under the key `networkdata`. */
  networkSecret?: string;
  /**
   * Offers the data as a config drive, in place of NoCloud.
   * @default false
   */
  configDrive?: boolean;
}

/** KubeVirt's cloud-init source: at most one form each of user data and network data. */
export interface VmCloudInitSource {
  /** Up to 2048 bytes. */
  userData?: string;
  /** Up to 2048 bytes once decoded. */
  userDataBase64?: string;
  /** A Secret that holds the user data. */
  secretRef?: { name: string };
  /** Up to 2048 bytes. */
  networkData?: string;
  /** Up to 2048 bytes once decoded. */
  networkDataBase64?: string;
  /** A Secret that holds the network data. */
  networkDataSecretRef?: { name: string };
}

/** A Secret whose keys or passwords KubeVirt puts into the guest. */
export type VmAccessCredential =
  | {
    /** A Secret of public keys. Cloud-init installs them at the first boot, unless `users` is given. */
    sshSecret: string;
    /** The users whose keys the guest agent keeps up to date while the VM runs. */
    users?: readonly string[];
  }
  | {
    /** A Secret that maps users to passwords, which the guest agent sets. */
    passwordSecret: string;
  };
