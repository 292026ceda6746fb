import type { Fields, Manifest, ObjectMeta, Untyped } from "../../core/object.ts";
import type {
  VmAccessCredential,
  VmCloudInit,
  VmCloudInitSource,
  VmDataVolume,
  VmDisk,
  VmInterface,
} from "./device_options.ts";

/**
 * When KubeVirt runs a VM.
 *
 * - `Always` keeps it running, and `Halted` keeps it stopped.
 * - `RerunOnFailure` starts it, and again after a crash but not after a shutdown.
 * - `Manual` starts and stops it only on request.
 * - `Once` runs it one time.
 * - `WaitAsReceiver` waits for a migration from another cluster or namespace.
 */
export type VmRunStrategy =
  | "Always"
  | "Halted"
  | "RerunOnFailure"
  | "Manual"
  | "Once"
  | "WaitAsReceiver";

/** Which instancetype or preference a VM uses. A string is the name of a cluster-wide one. */
export type VmMatcher =
  | string
  | {
    /** The name of the object. */
    name: string;
    /** Such as `VirtualMachineInstancetype`, for one in the VM's namespace. */
    kind?: string;
  }
  | {
    /** The volume whose source has labels that name it, such as `dv0`. */
    inferFromVolume: string;
    /** What KubeVirt does if the source has no such labels. */
    inferFromVolumeFailurePolicy?: "Reject" | "Ignore";
  };

/** A test of one label or field. */
export interface VmMatchExpression {
  /** The label or field. */
  key: string;
  /** `Gt` and `Lt` are for the labels of nodes only. */
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  /** Needed by `In` and `NotIn`, and refused by `Exists` and `DoesNotExist`. */
  values?: readonly string[];
}

/** Pods to be near to, or away from. The instance of a VM is a pod with the VM's labels. */
export interface VmPodRule extends Pick<VmNodeRule, "weight"> {
  /** Which pods. It must not be empty. */
  term: { matchLabels?: Record<string, string>; matchExpressions?: readonly VmMatchExpression[] };
  /**
   * The node label whose value says what counts as one place.
   * @default "kubernetes.io/hostname"
   */
  topologyKey?: string;
}

/** Nodes to run on. */
export interface VmNodeRule {
  /** Which nodes. It must not be empty. */
  term: {
    matchExpressions?: readonly VmMatchExpression[];
    matchFields?: readonly VmMatchExpression[];
  };
  /**
   * How much a soft rule counts, from 1 to 100. It has no effect on a hard one.
   * @default 1
   */
  weight?: number;
}

/** Rules for where a VM runs. */
export interface VmAffinity<Rule> {
  /** Required. All pod rules must hold, whereas any one node rule is enough. */
  hard?: readonly Rule[];
  /** Preferred, by weight. */
  soft?: readonly Rule[];
}

/** Options of {@link buildVm}. One with no default leaves its field to KubeVirt. */
export interface BuildVmOptions {
  /** Required, here or in `definition`. It is also the instance's label `kubevirt.io/vm`. */
  name?: string;
  /**
   * The namespace.
   * @default the one that the VM is applied in
   */
  namespace?: string;
  /** Labels of both the VM and its instance. */
  labels?: Record<string, string>;
  /** Annotations of both the VM and its instance. */
  annotations?: Record<string, string>;
  /**
   * When the VM runs. Applying `Always` again starts a VM that was stopped.
   * @default "Always"
   */
  runStrategy?: VmRunStrategy;
  /** `true` is the run strategy `Always`, and `false` is `Halted`. Excludes `runStrategy`. */
  running?: boolean;

  /** A size that the cluster defines, such as `u1.medium`. Excludes amounts of memory and CPU. */
  instancetype?: VmMatcher;
  /** Device defaults for a kind of guest, such as `fedora`. With one, no disk bus is filled in. */
  preference?: VmMatcher;
  /**
   * The memory request, such as `4Gi`, which is also what the guest sees unless `guestMemory` is
   * given. Raising it on a running VM needs a restart.
   * @default "512Mi", or what the preference or page size needs, unless something else sizes the VM
   */
  memory?: string;
  /** The memory limit of the instance's pod. */
  memoryLimit?: string;
  /** The memory that the guest sees. Unlike `memory`, a raise is hot-plugged into a running VM. */
  guestMemory?: string;
  /** Backs the memory with huge pages, such as `2Mi` or `1Gi`. The memory must be a multiple. */
  hugepageSize?: string;
  /** The CPU request, in CPUs: `2`, `0.5` or `"500m"`. */
  cpuShares?: number | string;
  /** The CPU limit, in CPUs. */
  cpuLimit?: number | string;
  /** Cores in each socket. */
  cpuCores?: number;
  /** Sockets that the guest sees. */
  cpuSockets?: number;
  /** Threads in each core. */
  cpuThreads?: number;
  /** Such as `host-passthrough` or `Skylake-Server`. */
  cpuModel?: string;
  /** CPU flags, such as `"pcid"` or `{ name: "vmx", policy: "disable" }`. */
  cpuFeatures?: readonly (
    | string
    | { name: string; policy?: "force" | "require" | "optional" | "disable" | "forbid" }
  )[];

  /** Such as `amd64` or `arm64`. */
  architecture?: string;
  /** The QEMU machine type, such as `q35`. */
  machineType?: string;
  /** The firmware. `efi-secure` turns on Secure Boot, and the SMM that it needs. */
  bootloader?: "bios" | "efi" | "efi-secure";
  /** The UUID that the guest reads from its firmware. */
  smbiosUuid?: string;
  /** Leaves out the display. */
  headless?: boolean;
  /** Pointing devices, which keep a VNC client's cursor in step. */
  tablets?: readonly { name: string; bus?: "virtio" | "usb" }[];

  /** A container disk to boot from, as the first disk `rootdisk`. Writes to it are lost on a stop. */
  image?: string;
  /** Disks from images, existing claims or any other volume source. */
  disks?: readonly VmDisk[];
  /** Persistent disks that CDI creates and fills, and that are deleted with the VM. */
  dataVolumes?: readonly VmDataVolume[];
  /**
   * Network interfaces. An empty list means no network at all.
   * @default one, masqueraded on the pod network
   */
  interfaces?: readonly VmInterface[];
  /** The guest's host name. */
  hostname?: string;
  /** With a headless Service of this name, the VM is `<hostname>.<subdomain>.<namespace>.svc`. */
  subdomain?: string;

  /** The user, keys and configuration of the first boot. */
  cloudInit?: VmCloudInit;
  /** The cloud-init volume in KubeVirt's own terms. Excludes `cloudInit`. */
  cloudInitNoCloud?: VmCloudInitSource;
  /** SSH keys and passwords that KubeVirt takes from Secrets. */
  accessCredentials?: readonly VmAccessCredential[];

  /** Labels that the node must have. */
  nodeSelector?: Record<string, string>;
  /** Taints that the VM puts up with. */
  tolerations?: readonly {
    key?: string;
    operator?: "Equal" | "Exists";
    value?: string;
    effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
    tolerationSeconds?: number;
  }[];
  /** Pods and VMs to run near. */
  affinity?: VmAffinity<VmPodRule>;
  /** Pods and VMs to keep away from. */
  antiAffinity?: VmAffinity<VmPodRule>;
  /** Nodes to run on. */
  nodeAffinity?: VmAffinity<VmNodeRule>;
  /** What happens when the node is drained. */
  evictionStrategy?: "None" | "LiveMigrate" | "LiveMigrateIfPossible" | "External";
  /** How long the guest has to shut down. */
  terminationGracePeriodSeconds?: number;

  /** A partial VirtualMachine under the other options, for any field that has no option. */
  definition?: Manifest;
  /**
   * Plain KubeVirt entries that lie under each entry of `disks` and `interfaces`, and that stand in
   * for either option when it is left out.
   */
  defaults?: {
    disks?: readonly Fields[];
    volumes?: readonly Fields[];
    interfaces?: readonly Fields[];
    networks?: readonly Fields[];
  };
}

/** A `kubevirt.io/v1` VirtualMachine. What is always there is typed, and the rest needs no cast. */
export interface VirtualMachine {
  /** Group and version. */
  apiVersion: "kubevirt.io/v1";
  /** The kind. */
  kind: "VirtualMachine";
  /** Name, namespace, labels and annotations. */
  metadata: Pick<ObjectMeta, "name" | "namespace" | "labels" | "annotations"> & Fields;
  /** When the VM runs, and the `template` of its instance. */
  spec: {
    runStrategy: VmRunStrategy;
    template: {
      metadata: { labels: Record<string, string>; [field: string]: Untyped };
      spec: { domain: { devices: Fields; [field: string]: Untyped }; [field: string]: Untyped };
    };
    [field: string]: Untyped;
  };
}
