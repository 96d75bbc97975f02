# shellcheck shell=bash
# In the guest, a kubelet without an API server runs two static pods: a JVM, and the pod of
# packaging/daemonset.yaml. The JVM's samples must get the three names that Kubernetes gives it.
# There is no registry and no network plugin, so the image takes its programs from the host's /usr,
# and the pods use the host's network.
# shellcheck source=tests/guest/check.sh
. tests/guest/check.sh
export PATH=$BUILD/usr/bin:$BUILD/usr/sbin:$PATH

# await WHAT COMMAND...
await() {
	local deadline=$((SECONDS + 2400))
	until "${@:2}" &>/dev/null; do
		((SECONDS < deadline)) || fail "no $1: $(tail -n 20 /tmp/*.log /var/log/pods/*/*/*.log)"
		sleep 5
	done
	echo "[$SECONDS s] $1"
}

# Makes an image with BusyBox, and with the links and settings that the host's /usr needs.
make_image() {
	mkdir -p layer/{etc,usr,tmp,var/log}
	cp -a /busybox /bin /sbin /lib /lib64 layer
	cp -a /etc/{alternatives,java-*,passwd,group} layer/etc
	tar -C layer -cf layer.tar .
	jq -n --arg id "sha256:$(sha256sum layer.tar | cut -d ' ' -f 1)" '{
		architecture: "amd64", os: "linux", rootfs: {type: "layers", diff_ids: [$id]},
		config: {Entrypoint: ["/busybox", "sleep", "86400"], Env: ["PATH=/node/usr/bin:/usr/bin"]}
	}' >config.json
	echo '[{"Config": "config.json", "RepoTags": ["smolder:0.1.0"], "Layers": ["layer.tar"]}]' >manifest.json
	tar -cf image.tar manifest.json config.json layer.tar
}

# Reads a pod's template, and writes it where the kubelet looks. add_pod NAMESPACE NAME
add_pod() {
	jq --arg namespace "$1" --arg name "$2" --arg node "$BUILD" '
		. + {apiVersion: "v1", kind: "Pod"} | .metadata += {$namespace, $name} |
		.spec.hostNetwork = true |
		.spec.volumes += [{name: "usr", hostPath: {path: "/usr"}}, {name: "node", hostPath: {path: $node}}] |
		.spec.containers[0].volumeMounts += [{name: "usr", mountPath: "/usr"}, {name: "node", mountPath: "/node"}]
	' >"pods/$2.json"
}

mkdir -p pods tokens /var/{lib,log} /run
for folder in /var/lib /var/log /run; do mount -t tmpfs none $folder; done
echo key | tee tokens/read >tokens/write
touch /etc/resolv.conf
make_image
# The guest's root is its initramfs, from which runc cannot pivot.
cat >containerd.toml <<'END'
version = 2
[timeouts]
"io.containerd.timeout.task.state" = "2m"
"io.containerd.timeout.shim.load" = "2m"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/library/smolder:0.1.0"
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {NoPivotRoot = true}
END
containerd --config containerd.toml &>/tmp/containerd.log &
started+=($!)
await containerd grep 'successfully booted' /tmp/containerd.log
ctr --connect-timeout 2m --namespace k8s.io images import --snapshotter native image.tar

add_pod prod shop <<'END'
{"spec": {"containers": [{"name": "app", "image": "smolder:0.1.0", "workingDir": "/tmp",
	"command": ["java", "-Xmx32m", "-Xint", "-XX:+UseSerialGC", "-cp", "/node/examples/java", "Crowd", "1", "0", "86400"],
	"env": [{"name": "OTEL_RESOURCE_ATTRIBUTES", "value": "service.version=1.5"}]}]}}
END
# A static pod cannot refer to a secret or a priority class, and no server is there to push to.
jq --arg tokens "$PWD/tokens" 'del(.spec.priorityClassName) |
	(.spec.volumes[] | select(.secret)) |= {name, hostPath: {path: $tokens}} |
	.spec.containers[0].args |= map(select(startswith("--push") | not))' "$BUILD/agent.json" |
	add_pod smolder agent
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: $PWD/pods
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
runtimeRequestTimeout: 10m
cgroupDriver: cgroupfs
enableServer: false
healthzPort: 0
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 1Mi}
END
kubelet --config kubelet.yaml --hostname-override node-1 &>/tmp/kubelet.log &
started+=($!)

get() {
	curl -sS --fail --noproxy '*' "${@:2}" "http://127.0.0.1:7117/$1"
}

has_labels() {
	get 'api/v1/labels?event=wall&idle&where=process=java&where=container_name=app' -u :key |
		jq -r '.labels[] | "\(.key)=\(.values[0].value)"' >labels
	[[ -s labels ]]
}

await "JVM in a pod" sh -c 'grep ready /var/log/pods/prod_*/app/*.log'
await "link to its log" compgen -G '/var/log/containers/shop-*'
smolder ps | tee ps
expect_lines 1 ps ' Crowd +prod/shop-node-1 +app$'
await "agent in a pod" get healthz
await "window with the JVM" has_labels
cat labels
for label in namespace=prod pod_name=shop-node-1 container_name=app service=shop version=1.5 host=node-1; do
	expect_lines 1 labels "^$label$"
done
await "metrics without a token" get metrics
