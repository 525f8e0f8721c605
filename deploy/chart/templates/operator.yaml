{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: roadstead-config
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: roadstead
data:
  config.yaml: {{ include "roadstead.config" . | toJson }}
---
apiVersion: v1
kind: Service
metadata:
  name: roadstead
  namespace: {{ .Release.Namespace | quote }}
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
{{- if kindIs "map" .Values.config.visibilityServer }}
---
apiVersion: v1
kind: Service
metadata:
  name: roadstead-visibility
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: roadstead
spec:
  selector:
    app.kubernetes.io/name: roadstead
    app.kubernetes.io/component: operator
    roadstead.dev/leader: 'true'
  ports:
  - name: visibility
    port: 443
    targetPort: visibility
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roadstead
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: roadstead
spec:
  replicas: {{ .Values.replicas }}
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
        roadstead.dev/config: {{ include "roadstead.config" . | sha256sum | quote }}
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
        image: {{ toJson .Values.image }}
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
        - name: visibility
          containerPort: 8082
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
        resources: {{ toJson .Values.resources }}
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
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ toJson .Values.priorityClassName }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: roadstead
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: roadstead
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: roadstead
      app.kubernetes.io/component: operator
  unhealthyPodEvictionPolicy: AlwaysAllow
