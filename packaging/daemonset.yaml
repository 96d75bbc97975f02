# Runs an agent on every node, which pushes to the server of server.yaml. docs/kubernetes.md has the
# steps. It needs your image of packaging/Dockerfile, and the secret `smolder-tokens`.
apiVersion: v1
kind: Namespace
metadata:
  name: smolder
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: smolder-agent
value: 1000000
description: Lets Smolder's agent start on a full node, and keeps it there while the node is short of memory.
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
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: smolder-agent
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7117"
        # The default AppArmor profile forbids reading processes outside the container. The field
        # appArmorProfile would do the same as this annotation, but Kubernetes before 1.30
        # refuses that field.
        container.apparmor.security.beta.kubernetes.io/agent: unconfined
    spec:
      hostPID: true
      priorityClassName: smolder-agent
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: smolder:0.1.0
          # The agent enters the host's cgroup namespace, because only there do the cgroup paths of
          # other pods match the mounted /sys/fs/cgroup.
          command: [nsenter, --cgroup=/proc/1/ns/cgroup, smolder]
          args:
            - agent
            - --label=host=$(NODE_NAME)
            - --service-from=otel-property,otel-env,otel-resource,spring,workload,unit,main
            - --listen=:7117
            - --read-token-file=/etc/smolder/tokens/read
            - --public-metrics
            # The OOM killer would end the whole container, so queries get half of its limit.
            - --query-memory=1G
            # Without a server, remove these two lines.
            - --push=http://smolder.smolder.svc:7117
            - --push-token-file=/etc/smolder/tokens/write
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - {name: http, containerPort: 7117}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # A restart loses the windows that wait for a full disk, so it is the last resort.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            seccompProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              # SYS_RESOURCE is for nodes before Linux 5.11, where BPF maps count as locked memory.
              add:
                [SYS_ADMIN, SYS_PTRACE, SYS_RESOURCE, DAC_READ_SEARCH, SYSLOG, IPC_LOCK, SETUID, SETGID]
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/smolder}
            - {name: tmp, mountPath: /tmp}
            - {name: tokens, mountPath: /etc/smolder/tokens, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: container-logs, mountPath: /var/log/containers, readOnly: true}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
      volumes:
        - name: store
          hostPath: {path: /var/lib/smolder, type: DirectoryOrCreate}
        - name: tmp
          emptyDir: {}
        - name: tokens
          secret: {secretName: smolder-tokens, defaultMode: 256}
        # The agent reads only the names of the entries in these two folders. pod-logs must be the
        # kubelet's podLogsDir.
        - name: pod-logs
          hostPath: {path: /var/log/pods}
        - name: container-logs
          hostPath: {path: /var/log/containers}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
