# An agent on every node. Checked against Kubernetes's schema, but not run by this project's tests.
# Put the image of packaging/Dockerfile in your registry, and its name under `image`. Then:
#   kubectl apply -f packaging/daemonset.yaml
#   kubectl -n smolder port-forward POD 7117     and open http://127.0.0.1:7117
apiVersion: v1
kind: Namespace
metadata:
  name: smolder
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: smolder-agent
  namespace: smolder
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: smolder-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: smolder-agent
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: smolder:0.1.0
          # For one graph of the cluster, add --push=URL of a `smolder serve` (docs/fleet.md).
          args: [agent, "--label=host=$(NODE_NAME)"]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            # The runtime's default profile forbids reading processes outside it.
            appArmorProfile:
              type: Unconfined
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH, SYSLOG, IPC_LOCK, SETUID, SETGID]
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/smolder}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: store
          hostPath: {path: /var/lib/smolder, type: DirectoryOrCreate}
        - name: tmp
          emptyDir: {}
