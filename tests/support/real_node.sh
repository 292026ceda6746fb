#!/usr/bin/env bash
# Runs a command beside a one-node cluster with a real kubelet, containerd and runc.
#
#   real_node.sh COMMAND [ARG...]
#   real_node.sh --install
#
# The command gets KUBECONFIG, kubectl's path in KUBECTL, and the images localhost/busybox:1,
# localhost/deno:1 and localhost/gnu:1, which has this machine's dash, GNU tar and coreutils.
# It needs Linux and root, and installs from conda-forge and Debian on first use.
# Everything runs in private namespaces and ends with the command. There the machine's kernel
# settings and cgroups are read-only and no network is reachable, so cache dependencies first.
set -euo pipefail
PROGRAMS=${XDG_CACHE_HOME:-$HOME/.cache}/keelson/real-node-1.34
SERVICE_IP=10.96.0.1

install_programs() {
  mkdir -p "${PROGRAMS%/*}"
  exec 9>"$PROGRAMS.lock"
  flock 9
  [[ ! -f $PROGRAMS/installed ]] || return 0
  rm -rf "$PROGRAMS"
  mkdir -p "$PROGRAMS"/{bin,apt/partial}
  cd "$PROGRAMS"
  local installer apt=(apt-get -qq -o "Dir::State::Lists=$PWD/apt" -o APT::Sandbox::User=root)
  installer=$(command -v micromamba || command -v mamba || command -v conda)
  "$installer" create --quiet --yes --prefix "$PWD/conda" --override-channels --channel conda-forge \
    kubernetes-{server,client,node}=1.34 etcd runc cni-plugins openssl
  "${apt[@]}" update
  "${apt[@]}" download containerd busybox-static
  for package in ./*.deb; do dpkg --extract "$package" debian; done
  rm -r apt ./*.deb
  cp "$(find debian -type f -name busybox -path '*/bin/*')" bin/
  # In rootless mode runc does without the cgroups that it may not write.
  printf '#!/bin/sh\nexec "%s/conda/bin/runc" --rootless true "$@"\n' "$PWD" >bin/runc
  chmod +x bin/runc
  touch installed
}

wait_for() { # WHAT COMMAND...
  local end=$((SECONDS + 300))
  until "${@:2}" >/dev/null 2>&1; do
    if ((SECONDS > end)); then
      tail -n 5 ./*.log >&2
      echo "The real node did not start: gave up on $1" >&2
      exit 1
    fi
    sleep 0.5
  done
}

isolate() {
  for path in /proc/sys/{kernel,vm,fs} $(awk '$3 ~ /^cgroup/ {print $2}' /proc/mounts); do
    [[ $path != /proc/* ]] || mount --bind "$path" "$path"
    mount -o remount,bind,ro "$path"
  done
  for path in /run /var/log /var/lib; do mount -t tmpfs tmpfs "$path"; done
  mkdir -p /run/node/{cni,certificates}
  cd /run/node
  # The kubelet insists on these values, so it is shown private files that hold them.
  for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
    file=$(mktemp -p .)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
  busybox hostname node-1
  # Both ends of the pair stay here, so the default route leads nowhere. The node takes the address
  # of the `kubernetes` Service, which lets pods reach the API server with no kube-proxy.
  busybox ip link add node0 type veth
  busybox ip addr add "$SERVICE_IP/32" dev node0
  for link in lo node0 veth0; do busybox ip link set "$link" up; done
  busybox ip route add default dev node0
}

certificate() { # NAME SUBJECT [OPENSSL ARG...]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -config /dev/null \
    -keyout "$1.key" -out "$1.crt" -subj "$2" "${@:3}" 2>>openssl.log
}

start_control_plane() {
  local signed=(-CA ca.crt -CAkey ca.key) server=certificates/apiserver token
  certificate ca /CN=ca -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign
  certificate $server /CN=kube-apiserver "${signed[@]}" -addext extendedKeyUsage=serverAuth \
    -addext "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:$SERVICE_IP"
  cat ca.crt >>$server.crt
  certificate client /CN=kube-apiserver "${signed[@]}" -addext extendedKeyUsage=clientAuth
  openssl genrsa -out accounts.key 2048 2>>openssl.log
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >tokens.csv
  export KUBECONFIG=$PWD/kubeconfig KUBECACHEDIR=$PWD/kubectl-cache
  cat >kubeconfig <<JSON
{ "apiVersion": "v1", "kind": "Config", "current-context": "node",
  "clusters": [{ "name": "node", "cluster":
    { "server": "https://127.0.0.1:443", "certificate-authority-data": "$(base64 -w0 ca.crt)" } }],
  "contexts": [{ "name": "node", "context": { "cluster": "node", "user": "admin" } }],
  "users": [{ "name": "admin", "user": { "token": "$token" } }] }
JSON
  etcd --data-dir etcd --unsafe-no-fsync >etcd.log 2>&1 &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port 443 --advertise-address $SERVICE_IP \
    --tls-cert-file $server.crt --tls-private-key-file $server.key --token-auth-file tokens.csv \
    --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/16 \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate client.crt --kubelet-client-key client.key >apiserver.log 2>&1 &
}

start_controllers() {
  local common=(--kubeconfig kubeconfig --leader-elect=false --secure-port 0)
  kube-controller-manager "${common[@]}" --service-account-private-key-file accounts.key \
    --root-ca-file ca.crt >controllers.log 2>&1 &
  kube-scheduler "${common[@]}" >scheduler.log 2>&1 &
}

import_image() { # NAME, from the folder root/
  tar -C root -cf layer.tar .
  printf '{ "architecture": "%s", "os": "linux",
    "config": { "Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"] },
    "rootfs": { "type": "layers", "diff_ids": ["sha256:%s"] } }' \
    "$(dpkg --print-architecture)" "$(sha256sum layer.tar | cut -d' ' -f1)" >config.json
  printf '[{ "Config": "config.json", "RepoTags": ["localhost/%s:1"], "Layers": ["layer.tar"] }]' \
    "$1" >manifest.json
  tar -c config.json manifest.json layer.tar |
    ctr -n k8s.io images import --snapshotter native - >>import.log
  rm layer.tar
}

add_program() { # PATH NAME, with its libraries
  cp --remove-destination "$1" "root/bin/$2"
  ldd "$1" | grep -o '/[^ ]*' | xargs cp --parents -L -t root
}

start_runtime() {
  cat >cni/10.conflist <<JSON
{ "cniVersion": "1.0.0", "name": "pods", "plugins": [{ "type": "ptp",
  "ipam": { "type": "host-local", "subnet": "10.244.0.0/24", "routes": [{ "dst": "0.0.0.0/0" }] } }] }
JSON
  cat >containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/busybox:1"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  containerd = { snapshotter = "native" }
  cni = { bin_dir = "$PROGRAMS/conda/lib/cni", conf_dir = "$PWD/cni" }
TOML
  containerd -c containerd.toml >containerd.log 2>&1 &
  wait_for containerd ctr version
  mkdir -p root/{bin,etc}
  mkdir -m 1777 root/tmp
  cp "$PROGRAMS/bin/busybox" root/bin/
  for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "root/bin/$applet"; done
  import_image busybox
  cp -a root busybox
  add_program "$DENO_BINARY" deno
  import_image deno
  rm -r root
  mv busybox root
  add_program "$(type -P dash)" sh
  for name in tar cat chmod chown env mkdir mv readlink rm stat; do
    add_program "$(type -P $name)" $name
  done
  import_image gnu
}

start_kubelet() {
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: $PWD/ca.crt}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
featureGates: {KubeletInUserNamespace: true, KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 3s}
containerLogMonitorInterval: 3s
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {}
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
resolvConf: ""
clusterDNS: [10.96.0.10]
volumePluginDir: $PWD/volume-plugins
YAML
  kubelet --config kubelet.yaml --kubeconfig kubeconfig --node-ip $SERVICE_IP >kubelet.log 2>&1 &
}

if [[ ${1:-} != --inside ]]; then
  [[ $# -gt 0 ]] || { echo "Usage: real_node.sh COMMAND [ARG...]" >&2; exit 2; }
  (install_programs >&2)
  [[ $1 != --install ]] || exit 0
  export DENO_BINARY=${DENO_BINARY:-$(deno eval 'console.log(Deno.execPath())')}
  # The script starts again as process 1 of the new namespaces. When that ends, the kernel ends the rest.
  exec unshare --mount --net --pid --uts --ipc --fork --mount-proc --kill-child bash "$0" --inside "$@"
fi

shift
[[ $$ == 1 ]] || { echo "--inside is for the script's own use" >&2; exit 2; }
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
export PATH=$PROGRAMS/bin:$PROGRAMS/conda/bin:$PROGRAMS/debian/usr/bin:$PATH
folder=$PWD
isolate
start_control_plane
start_runtime
wait_for "the API server" kubectl get namespace default
start_controllers
start_kubelet
wait_for "the node" kubectl wait --for condition=Ready node/node-1 --timeout 20s
wait_for "the default account" kubectl get serviceaccount/default configmap/kube-root-ca.crt
cd "$folder"
export KUBECTL=$PROGRAMS/conda/bin/kubectl
"$@"
