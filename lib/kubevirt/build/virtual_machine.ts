import type { Fields, Untyped } from "../../core/object.ts";
import type { VmRunStrategy } from "./options.ts";

/** A `kubevirt.io/v1` VirtualMachine. What is always there is typed, and the rest needs no cast. */
export interface VirtualMachine {
  /** Group and version. */
  apiVersion: "kubevirt.io/v1";
  /** The kind. */
  kind: "VirtualMachine";
  /** Name, namespace, labels and annotations. */
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    [field: string]: Untyped;
  };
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
