# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: v1
kind: Service
metadata:
  name: roadstead
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: roadstead
spec:
  selector:
    app.kubernetes.io/name: roadstead
    app.kubernetes.io/component: operator
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
  - name: metrics
    port: 8443
    targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roadstead
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: roadstead
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  minReadySeconds: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: roadstead
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: roadstead
        app.kubernetes.io/component: operator
      annotations:
        roadstead.dev/config: 7d21fb092e42a81d1aa5364c5a86718a3860c2135df46edf1e8ba3a89133e38d
    spec:
      serviceAccountName: roadstead
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: roadstead
                  app.kubernetes.io/component: operator
      containers:
      - name: operator
        image: roadstead:0.1.0
        command:
        - roadstead
        - run
        - --config=/etc/roadstead/config.yaml
        - --service=roadstead
        ports:
        - name: webhook
          containerPort: 9443
        - name: health
          containerPort: 8081
        - name: metrics
          containerPort: 8443
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 1
          timeoutSeconds: 3
          failureThreshold: 3
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 10
          timeoutSeconds: 3
          failureThreshold: 6
        resources:
          requests:
            cpu: 250m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: config
          mountPath: /etc/roadstead
          readOnly: true
        - name: tmp
          mountPath: /tmp
      volumes:
      - name: config
        configMap:
          name: roadstead-config
      - name: tmp
        emptyDir:
          medium: Memory
          sizeLimit: 16Mi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: roadstead
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: roadstead
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: roadstead
      app.kubernetes.io/component: operator
  unhealthyPodEvictionPolicy: AlwaysAllow
