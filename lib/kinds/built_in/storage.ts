import { type Kind, kindsOf } from "../kind.ts";
import type { BuiltIn, Namespaced } from "../models.ts";

const storage = kindsOf("storage.k8s.io/v1");

/** What a storage driver can do. */
export const CSIDriver: Kind<CSIDriver> = storage("CSIDriver");
/** The manifest of a CSIDriver. */
export type CSIDriver = BuiltIn<"storage.k8s.io/v1", "CSIDriver">;

/** The storage drivers on one node. */
export const CSINode: Kind<CSINode> = storage("CSINode");
/** The manifest of a CSINode. */
export type CSINode = BuiltIn<"storage.k8s.io/v1", "CSINode">;

/** How much storage a driver has left. */
export const CSIStorageCapacity: Kind<CSIStorageCapacity, Namespaced> = storage(
  "CSIStorageCapacity",
);
/** The manifest of a CSIStorageCapacity. */
export type CSIStorageCapacity = BuiltIn<"storage.k8s.io/v1", "CSIStorageCapacity">;

/** A way of provisioning volumes. */
export const StorageClass: Kind<StorageClass> = storage("StorageClass");
/** The manifest of a StorageClass. */
export type StorageClass = BuiltIn<"storage.k8s.io/v1", "StorageClass">;

/** A volume that is attached to a node, or is to be. */
export const VolumeAttachment: Kind<VolumeAttachment, "status"> = storage("VolumeAttachment");
/** The manifest of a VolumeAttachment. */
export type VolumeAttachment = BuiltIn<"storage.k8s.io/v1", "VolumeAttachment">;

/** Settings that can be changed on a volume. */
export const VolumeAttributesClass: Kind<VolumeAttributesClass> = storage("VolumeAttributesClass");
/** The manifest of a VolumeAttributesClass. */
export type VolumeAttributesClass = BuiltIn<"storage.k8s.io/v1", "VolumeAttributesClass">;
