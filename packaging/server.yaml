# Runs one server, with a store on its own volume, for the agents of daemonset.yaml. That file also
# creates the namespace. docs/kubernetes.md has the steps, and says what to change for ClickHouse.
apiVersion: v1
kind: Service
metadata:
  name: smolder
  namespace: smolder
spec:
  selector:
    app.kubernetes.io/name: smolder-server
  ports:
    - {name: http, port: 7117, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: smolder-server
  namespace: smolder
spec:
  serviceName: smolder
  # A store in a folder has one writer.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: smolder-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: smolder-server
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7117"
    spec:
      automountServiceAccountToken: false
      # A query that is running at shutdown may need 30 seconds to end.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: smolder:0.1.0
          args:
            - serve
            - --store=/var/lib/smolder/store
            - --max-size=16G
            - --listen=:7117
            - --allow-host=smolder.smolder.svc
            - --allow-host=smolder.smolder.svc.cluster.local
            - --read-token-file=/etc/smolder/tokens/read
            - --write-token-file=/etc/smolder/tokens/write
            - --public-metrics
            - --query-memory=2G
          ports:
            - {name: http, containerPort: 7117}
          # Only the startup probe asks /healthz, which fails while the store fails. A restart would
          # not mend the store. And a server that is not ready gets no pushes, so no successful
          # write could show that the store works again.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            tcpSocket: {port: http}
          livenessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/smolder}
            - {name: tmp, mountPath: /tmp}
            - {name: tokens, mountPath: /etc/smolder/tokens, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: tokens
          secret: {secretName: smolder-tokens, defaultMode: 288}
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
