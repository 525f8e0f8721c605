# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayclusters.ray.io
spec:
  group: ray.io
  scope: Namespaced
  names:
    kind: RayCluster
    listKind: RayClusterList
    singular: raycluster
    plural: rayclusters
    categories:
    - all
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              headGroupSpec:
                type: object
                properties:
                  template:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.PodTemplateSpec
                    description: Its first container runs Ray.
                  rayStartParams:
                    type: object
                    additionalProperties:
                      type: string
                    description: Flags of `ray start`. A shell reads their values.
                  resources:
                    type: object
                    additionalProperties:
                      type: string
                    description: What Ray takes each node to have, if not what its container has.
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                    description: For both Ray's nodes and their pods.
                  serviceType:
                    type: string
                  headService:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.Service
                  enableIngress:
                    type: boolean
                  ingressOptions:
                    type: object
                    properties:
                      host:
                        type: string
                      path:
                        type: string
                      pathType:
                        type: string
                        enum:
                        - Exact
                        - Prefix
                        - ImplementationSpecific
                      tls:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.IngressTLS
                        x-kubernetes-list-type: atomic
                required:
                - template
              workerGroupSpecs:
                type: array
                items:
                  type: object
                  properties:
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.PodTemplateSpec
                      description: Its first container runs Ray.
                    rayStartParams:
                      type: object
                      additionalProperties:
                        type: string
                      description: Flags of `ray start`. A shell reads their values.
                    resources:
                      type: object
                      additionalProperties:
                        type: string
                      description: What Ray takes each node to have, if not what its container has.
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                      description: For both Ray's nodes and their pods.
                    groupName:
                      type: string
                    replicas:
                      type: integer
                      format: int32
                      default: 0
                    minReplicas:
                      type: integer
                      format: int32
                      default: 0
                    maxReplicas:
                      type: integer
                      format: int32
                      default: 2147483647
                    numOfHosts:
                      type: integer
                      format: int32
                      description: The pods of one replica, which come and go together.
                      default: 1
                    idleTimeoutSeconds:
                      type: integer
                      format: int32
                    priority:
                      type: integer
                      format: int32
                      default: 0
                    scaleStrategy:
                      type: object
                      properties:
                        workersToDelete:
                          type: array
                          items:
                            type: string
                          x-kubernetes-list-type: atomic
                    suspend:
                      type: boolean
                  required:
                  - template
                  - groupName
                  - minReplicas
                  - maxReplicas
                x-kubernetes-list-type: atomic
              rayVersion:
                type: string
                description: That of the image. It decides which probes are used.
              suspend:
                type: boolean
              enableInTreeAutoscaling:
                type: boolean
              autoscalerOptions:
                type: object
                properties:
                  version:
                    type: string
                    enum:
                    - v1
                    - v2
                  upscalingMode:
                    type: string
                    enum:
                    - Default
                    - Aggressive
                    - Conservative
                  idleTimeoutSeconds:
                    type: integer
                    format: int32
                  image:
                    type: string
                  imagePullPolicy:
                    type: string
                  command:
                    type: array
                    items:
                      type: string
                    x-kubernetes-list-type: atomic
                  args:
                    type: array
                    items:
                      type: string
                    x-kubernetes-list-type: atomic
                  env:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.EnvVar
                    x-kubernetes-list-type: atomic
                  envFrom:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.EnvFromSource
                    x-kubernetes-list-type: atomic
                  resources:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.ResourceRequirements
                  securityContext:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.SecurityContext
                  volumeMounts:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.VolumeMount
                    x-kubernetes-list-type: atomic
                description: What differs from the usual container of Ray's autoscaler, and how that behaves.
              authOptions:
                type: object
                properties:
                  mode:
                    type: string
                    enum:
                    - disabled
                    - token
                  secretName:
                    type: string
                    description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                  enableK8sTokenAuth:
                    type: boolean
                    description: Have Ray check Kubernetes' tokens instead.
              gcsFaultToleranceOptions:
                type: object
                properties:
                  backend:
                    type: string
                    enum:
                    - redis
                    - rocksdb
                    x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed
                    description: Only redis is supported.
                  redisAddress:
                    type: string
                  redisUsername:
                    type: object
                    properties:
                      value:
                        type: string
                      valueFrom:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.EnvVarSource
                  redisPassword:
                    type: object
                    properties:
                      value:
                        type: string
                      valueFrom:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.EnvVarSource
                  externalStorageNamespace:
                    type: string
                    description: The cluster's UID by default.
                  storage:
                    type: object
                    properties:
                      accessModes:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      claimName:
                        type: string
                      deletionPolicy:
                        type: string
                        enum:
                        - DeleteWithCluster
                        - Retain
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      storageClassName:
                        type: string
                      subPath:
                        type: string
                    description: Not supported.
                description: Keeps the cluster's own state in Redis, so that it outlasts its head.
              headServiceAnnotations:
                type: object
                additionalProperties:
                  type: string
              upgradeStrategy:
                type: object
                properties:
                  type:
                    type: string
                    enum:
                    - Recreate
                    - None
                    description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
              managedBy:
                type: string
                x-kubernetes-validations:
                - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                  message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
              networkPolicy:
                type: object
                properties:
                  mode:
                    type: string
                    enum:
                    - DenyAll
                    - DenyAllIngress
                    - DenyAllEgress
                    default: DenyAll
                  head:
                    type: object
                    properties:
                      ingressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                        x-kubernetes-list-type: atomic
                      egressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                        x-kubernetes-list-type: atomic
                  worker:
                    type: object
                    properties:
                      ingressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                        x-kubernetes-list-type: atomic
                      egressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                        x-kubernetes-list-type: atomic
                  workerGroups:
                    type: array
                    items:
                      type: object
                      properties:
                        ingressRules:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                          x-kubernetes-list-type: atomic
                        egressRules:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                          x-kubernetes-list-type: atomic
                        groupName:
                          type: string
                      required:
                      - groupName
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - groupName
                description: Not supported; see the annotation roadstead.dev/network-policies.
              tlsOptions:
                type: object
                properties:
                  enabled:
                    type: boolean
                description: Not supported; see the annotation roadstead.dev/mtls.
              historyServerOptions:
                type: object
                properties:
                  collectorOptions:
                    type: object
                    properties:
                      image:
                        type: string
                      imagePullPolicy:
                        type: string
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                        x-kubernetes-list-type: atomic
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.ResourceRequirements
                description: Not supported.
            required:
            - headGroupSpec
            x-kubernetes-validations:
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
          status:
            type: object
            properties:
              state:
                type: string
                description: It becomes ready or suspended, and says nothing of later health.
              stateTransitionTimes:
                type: object
                additionalProperties:
                  type: string
                  format: date-time
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      maxLength: 316
                      description: The fact, in CamelCase.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      description: Why, as one word for programs.
                    message:
                      type: string
                      maxLength: 32768
                      description: Why, for people. May be empty.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      format: int64
                      minimum: 0
                      description: The object's metadata.generation when this was written.
                  description: One fact about an object, and since when it has been so.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              reason:
                type: string
              head:
                type: object
                properties:
                  podName:
                    type: string
                  podIP:
                    type: string
                  serviceName:
                    type: string
                  serviceIP:
                    type: string
              endpoints:
                type: object
                additionalProperties:
                  type: string
              desiredWorkerReplicas:
                type: integer
                format: int32
              minWorkerReplicas:
                type: integer
                format: int32
              maxWorkerReplicas:
                type: integer
                format: int32
              availableWorkerReplicas:
                type: integer
                format: int32
              readyWorkerReplicas:
                type: integer
                format: int32
              desiredCPU:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              desiredMemory:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              desiredGPU:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              desiredTPU:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              observedGeneration:
                type: integer
                format: int64
              lastUpdateTime:
                type: string
                format: date-time
                nullable: true
        description: A head pod, and groups of workers.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: desired workers
      jsonPath: .status.desiredWorkerReplicas
      type: integer
    - name: available workers
      jsonPath: .status.availableWorkerReplicas
      type: integer
    - name: cpus
      jsonPath: .status.desiredCPU
      type: string
    - name: memory
      jsonPath: .status.desiredMemory
      type: string
    - name: gpus
      jsonPath: .status.desiredGPU
      type: string
    - name: tpus
      jsonPath: .status.desiredTPU
      type: string
      priority: 1
    - name: status
      jsonPath: .status.state
      type: string
    - name: age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: head pod IP
      jsonPath: .status.head.podIP
      type: string
      priority: 1
    - name: head service IP
      jsonPath: .status.head.serviceIP
      type: string
      priority: 1
  - name: v1alpha1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              headGroupSpec:
                type: object
                properties:
                  template:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.PodTemplateSpec
                    description: Its first container runs Ray.
                  rayStartParams:
                    type: object
                    additionalProperties:
                      type: string
                    description: Flags of `ray start`. A shell reads their values.
                  resources:
                    type: object
                    additionalProperties:
                      type: string
                    description: What Ray takes each node to have, if not what its container has.
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                    description: For both Ray's nodes and their pods.
                  serviceType:
                    type: string
                  headService:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.Service
                  enableIngress:
                    type: boolean
                  ingressOptions:
                    type: object
                    properties:
                      host:
                        type: string
                      path:
                        type: string
                      pathType:
                        type: string
                        enum:
                        - Exact
                        - Prefix
                        - ImplementationSpecific
                      tls:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.IngressTLS
                        x-kubernetes-list-type: atomic
                required:
                - template
              workerGroupSpecs:
                type: array
                items:
                  type: object
                  properties:
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.PodTemplateSpec
                      description: Its first container runs Ray.
                    rayStartParams:
                      type: object
                      additionalProperties:
                        type: string
                      description: Flags of `ray start`. A shell reads their values.
                    resources:
                      type: object
                      additionalProperties:
                        type: string
                      description: What Ray takes each node to have, if not what its container has.
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                      description: For both Ray's nodes and their pods.
                    groupName:
                      type: string
                    replicas:
                      type: integer
                      format: int32
                      default: 0
                    minReplicas:
                      type: integer
                      format: int32
                      default: 0
                    maxReplicas:
                      type: integer
                      format: int32
                      default: 2147483647
                    numOfHosts:
                      type: integer
                      format: int32
                      description: The pods of one replica, which come and go together.
                      default: 1
                    idleTimeoutSeconds:
                      type: integer
                      format: int32
                    priority:
                      type: integer
                      format: int32
                      default: 0
                    scaleStrategy:
                      type: object
                      properties:
                        workersToDelete:
                          type: array
                          items:
                            type: string
                          x-kubernetes-list-type: atomic
                    suspend:
                      type: boolean
                  required:
                  - template
                  - groupName
                  - minReplicas
                  - maxReplicas
                x-kubernetes-list-type: atomic
              rayVersion:
                type: string
                description: That of the image. It decides which probes are used.
              suspend:
                type: boolean
              enableInTreeAutoscaling:
                type: boolean
              autoscalerOptions:
                type: object
                properties:
                  version:
                    type: string
                    enum:
                    - v1
                    - v2
                  upscalingMode:
                    type: string
                    enum:
                    - Default
                    - Aggressive
                    - Conservative
                  idleTimeoutSeconds:
                    type: integer
                    format: int32
                  image:
                    type: string
                  imagePullPolicy:
                    type: string
                  command:
                    type: array
                    items:
                      type: string
                    x-kubernetes-list-type: atomic
                  args:
                    type: array
                    items:
                      type: string
                    x-kubernetes-list-type: atomic
                  env:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.EnvVar
                    x-kubernetes-list-type: atomic
                  envFrom:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.EnvFromSource
                    x-kubernetes-list-type: atomic
                  resources:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.ResourceRequirements
                  securityContext:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.SecurityContext
                  volumeMounts:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.VolumeMount
                    x-kubernetes-list-type: atomic
                description: What differs from the usual container of Ray's autoscaler, and how that behaves.
              authOptions:
                type: object
                properties:
                  mode:
                    type: string
                    enum:
                    - disabled
                    - token
                  secretName:
                    type: string
                    description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                  enableK8sTokenAuth:
                    type: boolean
                    description: Have Ray check Kubernetes' tokens instead.
              gcsFaultToleranceOptions:
                type: object
                properties:
                  backend:
                    type: string
                    enum:
                    - redis
                    - rocksdb
                    x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed
                    description: Only redis is supported.
                  redisAddress:
                    type: string
                  redisUsername:
                    type: object
                    properties:
                      value:
                        type: string
                      valueFrom:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.EnvVarSource
                  redisPassword:
                    type: object
                    properties:
                      value:
                        type: string
                      valueFrom:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.EnvVarSource
                  externalStorageNamespace:
                    type: string
                    description: The cluster's UID by default.
                  storage:
                    type: object
                    properties:
                      accessModes:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      claimName:
                        type: string
                      deletionPolicy:
                        type: string
                        enum:
                        - DeleteWithCluster
                        - Retain
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      storageClassName:
                        type: string
                      subPath:
                        type: string
                    description: Not supported.
                description: Keeps the cluster's own state in Redis, so that it outlasts its head.
              headServiceAnnotations:
                type: object
                additionalProperties:
                  type: string
              upgradeStrategy:
                type: object
                properties:
                  type:
                    type: string
                    enum:
                    - Recreate
                    - None
                    description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
              managedBy:
                type: string
                x-kubernetes-validations:
                - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                  message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
              networkPolicy:
                type: object
                properties:
                  mode:
                    type: string
                    enum:
                    - DenyAll
                    - DenyAllIngress
                    - DenyAllEgress
                    default: DenyAll
                  head:
                    type: object
                    properties:
                      ingressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                        x-kubernetes-list-type: atomic
                      egressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                        x-kubernetes-list-type: atomic
                  worker:
                    type: object
                    properties:
                      ingressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                        x-kubernetes-list-type: atomic
                      egressRules:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                        x-kubernetes-list-type: atomic
                  workerGroups:
                    type: array
                    items:
                      type: object
                      properties:
                        ingressRules:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                          x-kubernetes-list-type: atomic
                        egressRules:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                          x-kubernetes-list-type: atomic
                        groupName:
                          type: string
                      required:
                      - groupName
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - groupName
                description: Not supported; see the annotation roadstead.dev/network-policies.
              tlsOptions:
                type: object
                properties:
                  enabled:
                    type: boolean
                description: Not supported; see the annotation roadstead.dev/mtls.
              historyServerOptions:
                type: object
                properties:
                  collectorOptions:
                    type: object
                    properties:
                      image:
                        type: string
                      imagePullPolicy:
                        type: string
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                        x-kubernetes-list-type: atomic
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.ResourceRequirements
                description: Not supported.
            required:
            - headGroupSpec
            x-kubernetes-validations:
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
          status:
            type: object
            properties:
              state:
                type: string
                description: It becomes ready or suspended, and says nothing of later health.
              stateTransitionTimes:
                type: object
                additionalProperties:
                  type: string
                  format: date-time
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      maxLength: 316
                      description: The fact, in CamelCase.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      description: Why, as one word for programs.
                    message:
                      type: string
                      maxLength: 32768
                      description: Why, for people. May be empty.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      format: int64
                      minimum: 0
                      description: The object's metadata.generation when this was written.
                  description: One fact about an object, and since when it has been so.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              reason:
                type: string
              head:
                type: object
                properties:
                  podName:
                    type: string
                  podIP:
                    type: string
                  serviceName:
                    type: string
                  serviceIP:
                    type: string
              endpoints:
                type: object
                additionalProperties:
                  type: string
              desiredWorkerReplicas:
                type: integer
                format: int32
              minWorkerReplicas:
                type: integer
                format: int32
              maxWorkerReplicas:
                type: integer
                format: int32
              availableWorkerReplicas:
                type: integer
                format: int32
              readyWorkerReplicas:
                type: integer
                format: int32
              desiredCPU:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              desiredMemory:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              desiredGPU:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              desiredTPU:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              observedGeneration:
                type: integer
                format: int64
              lastUpdateTime:
                type: string
                format: date-time
                nullable: true
        description: A head pod, and groups of workers.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: desired workers
      jsonPath: .status.desiredWorkerReplicas
      type: integer
    - name: available workers
      jsonPath: .status.availableWorkerReplicas
      type: integer
    - name: cpus
      jsonPath: .status.desiredCPU
      type: string
    - name: memory
      jsonPath: .status.desiredMemory
      type: string
    - name: gpus
      jsonPath: .status.desiredGPU
      type: string
    - name: tpus
      jsonPath: .status.desiredTPU
      type: string
      priority: 1
    - name: status
      jsonPath: .status.state
      type: string
    - name: age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: head pod IP
      jsonPath: .status.head.podIP
      type: string
      priority: 1
    - name: head service IP
      jsonPath: .status.head.serviceIP
      type: string
      priority: 1
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayjobs.ray.io
spec:
  group: ray.io
  scope: Namespaced
  names:
    kind: RayJob
    listKind: RayJobList
    singular: rayjob
    plural: rayjobs
    categories:
    - all
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              entrypoint:
                type: string
                description: A shell command.
              entrypointNumCpus:
                type: number
              entrypointNumGpus:
                type: number
              entrypointResources:
                type: string
                description: A JSON map of amounts.
              runtimeEnvYAML:
                type: string
              metadata:
                type: object
                additionalProperties:
                  type: string
              jobId:
                type: string
              rayClusterSpec:
                type: object
                properties:
                  headGroupSpec:
                    type: object
                    properties:
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.PodTemplateSpec
                        description: Its first container runs Ray.
                      rayStartParams:
                        type: object
                        additionalProperties:
                          type: string
                        description: Flags of `ray start`. A shell reads their values.
                      resources:
                        type: object
                        additionalProperties:
                          type: string
                        description: What Ray takes each node to have, if not what its container has.
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                        description: For both Ray's nodes and their pods.
                      serviceType:
                        type: string
                      headService:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.Service
                      enableIngress:
                        type: boolean
                      ingressOptions:
                        type: object
                        properties:
                          host:
                            type: string
                          path:
                            type: string
                          pathType:
                            type: string
                            enum:
                            - Exact
                            - Prefix
                            - ImplementationSpecific
                          tls:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.IngressTLS
                            x-kubernetes-list-type: atomic
                    required:
                    - template
                  workerGroupSpecs:
                    type: array
                    items:
                      type: object
                      properties:
                        template:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.PodTemplateSpec
                          description: Its first container runs Ray.
                        rayStartParams:
                          type: object
                          additionalProperties:
                            type: string
                          description: Flags of `ray start`. A shell reads their values.
                        resources:
                          type: object
                          additionalProperties:
                            type: string
                          description: What Ray takes each node to have, if not what its container has.
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: For both Ray's nodes and their pods.
                        groupName:
                          type: string
                        replicas:
                          type: integer
                          format: int32
                          default: 0
                        minReplicas:
                          type: integer
                          format: int32
                          default: 0
                        maxReplicas:
                          type: integer
                          format: int32
                          default: 2147483647
                        numOfHosts:
                          type: integer
                          format: int32
                          description: The pods of one replica, which come and go together.
                          default: 1
                        idleTimeoutSeconds:
                          type: integer
                          format: int32
                        priority:
                          type: integer
                          format: int32
                          default: 0
                        scaleStrategy:
                          type: object
                          properties:
                            workersToDelete:
                              type: array
                              items:
                                type: string
                              x-kubernetes-list-type: atomic
                        suspend:
                          type: boolean
                      required:
                      - template
                      - groupName
                      - minReplicas
                      - maxReplicas
                    x-kubernetes-list-type: atomic
                  rayVersion:
                    type: string
                    description: That of the image. It decides which probes are used.
                  suspend:
                    type: boolean
                  enableInTreeAutoscaling:
                    type: boolean
                  autoscalerOptions:
                    type: object
                    properties:
                      version:
                        type: string
                        enum:
                        - v1
                        - v2
                      upscalingMode:
                        type: string
                        enum:
                        - Default
                        - Aggressive
                        - Conservative
                      idleTimeoutSeconds:
                        type: integer
                        format: int32
                      image:
                        type: string
                      imagePullPolicy:
                        type: string
                      command:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      args:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                        x-kubernetes-list-type: atomic
                      envFrom:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvFromSource
                        x-kubernetes-list-type: atomic
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.ResourceRequirements
                      securityContext:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.SecurityContext
                      volumeMounts:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.VolumeMount
                        x-kubernetes-list-type: atomic
                    description: What differs from the usual container of Ray's autoscaler, and how that behaves.
                  authOptions:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - disabled
                        - token
                      secretName:
                        type: string
                        description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                      enableK8sTokenAuth:
                        type: boolean
                        description: Have Ray check Kubernetes' tokens instead.
                  gcsFaultToleranceOptions:
                    type: object
                    properties:
                      backend:
                        type: string
                        enum:
                        - redis
                        - rocksdb
                        x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: cannot be changed
                        description: Only redis is supported.
                      redisAddress:
                        type: string
                      redisUsername:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      redisPassword:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      externalStorageNamespace:
                        type: string
                        description: The cluster's UID by default.
                      storage:
                        type: object
                        properties:
                          accessModes:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                          claimName:
                            type: string
                          deletionPolicy:
                            type: string
                            enum:
                            - DeleteWithCluster
                            - Retain
                          size:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          storageClassName:
                            type: string
                          subPath:
                            type: string
                        description: Not supported.
                    description: Keeps the cluster's own state in Redis, so that it outlasts its head.
                  headServiceAnnotations:
                    type: object
                    additionalProperties:
                      type: string
                  upgradeStrategy:
                    type: object
                    properties:
                      type:
                        type: string
                        enum:
                        - Recreate
                        - None
                        description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
                  managedBy:
                    type: string
                    x-kubernetes-validations:
                    - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                      message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                  networkPolicy:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - DenyAll
                        - DenyAllIngress
                        - DenyAllEgress
                        default: DenyAll
                      head:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      worker:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      workerGroups:
                        type: array
                        items:
                          type: object
                          properties:
                            ingressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                              x-kubernetes-list-type: atomic
                            egressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                              x-kubernetes-list-type: atomic
                            groupName:
                              type: string
                          required:
                          - groupName
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - groupName
                    description: Not supported; see the annotation roadstead.dev/network-policies.
                  tlsOptions:
                    type: object
                    properties:
                      enabled:
                        type: boolean
                    description: Not supported; see the annotation roadstead.dev/mtls.
                  historyServerOptions:
                    type: object
                    properties:
                      collectorOptions:
                        type: object
                        properties:
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          env:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.EnvVar
                            x-kubernetes-list-type: atomic
                          resources:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.ResourceRequirements
                    description: Not supported.
                required:
                - headGroupSpec
                x-kubernetes-validations:
                - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
                  message: cannot be changed
                  fieldPath: .managedBy
              clusterSelector:
                type: object
                additionalProperties:
                  type: string
                description: Its key ray.io/cluster names a cluster to use instead.
              submissionMode:
                type: string
                description: 'Who submits it to Ray: K8sJobMode, HTTPMode, SidecarMode or InteractiveMode.'
                default: K8sJobMode
              submitterPodTemplate:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                title: io.k8s.api.core.v1.PodTemplateSpec
              submitterConfig:
                type: object
                properties:
                  backoffLimit:
                    type: integer
                    format: int32
                    description: That of the submitter's Job; 2 by default.
              backoffLimit:
                type: integer
                format: int32
                default: 0
                description: How often it is tried again, each time on a new cluster.
              activeDeadlineSeconds:
                type: integer
                format: int32
              preRunningDeadlineSeconds:
                type: integer
                format: int32
                minimum: 1
              shutdownAfterJobFinishes:
                type: boolean
              ttlSecondsAfterFinished:
                type: integer
                format: int32
                default: 0
              deletionStrategy:
                type: object
                properties:
                  onSuccess:
                    type: object
                    properties:
                      policy:
                        type: string
                        enum:
                        - DeleteCluster
                        - DeleteWorkers
                        - DeleteSelf
                        - DeleteNone
                  onFailure:
                    type: object
                    properties:
                      policy:
                        type: string
                        enum:
                        - DeleteCluster
                        - DeleteWorkers
                        - DeleteSelf
                        - DeleteNone
                  deletionRules:
                    type: array
                    items:
                      type: object
                      properties:
                        policy:
                          type: string
                          enum:
                          - DeleteCluster
                          - DeleteWorkers
                          - DeleteSelf
                          - DeleteNone
                        condition:
                          type: object
                          properties:
                            jobStatus:
                              type: string
                              enum:
                              - SUCCEEDED
                              - FAILED
                            jobDeploymentStatus:
                              type: string
                              enum:
                              - Failed
                            ttlSeconds:
                              type: integer
                              format: int32
                              minimum: 0
                              default: 0
                          x-kubernetes-validations:
                          - rule: has(self.jobStatus) != has(self.jobDeploymentStatus)
                            message: needs jobStatus or jobDeploymentStatus, not both
                      required:
                      - policy
                      - condition
                    x-kubernetes-list-type: atomic
                    minItems: 1
                    description: Of those that are due, the one that deletes most applies.
                x-kubernetes-validations:
                - rule: has(self.onSuccess) == has(self.onFailure) && has(self.onSuccess) != has(self.deletionRules)
                  message: needs either both onSuccess and onFailure, or deletionRules
              suspend:
                type: boolean
                description: It loses its cluster, and starts from the beginning when it is resumed.
              managedBy:
                type: string
                x-kubernetes-validations:
                - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                  message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
            x-kubernetes-validations:
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
          status:
            type: object
            properties:
              jobDeploymentStatus:
                type: string
              jobStatus:
                type: string
                description: As Ray reports it.
              reason:
                type: string
              message:
                type: string
              jobId:
                type: string
              rayClusterName:
                type: string
              dashboardURL:
                type: string
              startTime:
                type: string
                format: date-time
              endTime:
                type: string
                format: date-time
              rayJobInfo:
                type: object
                properties:
                  startTime:
                    type: string
                    format: date-time
                  endTime:
                    type: string
                    format: date-time
                description: As Ray reports them.
              succeeded:
                type: integer
                format: int32
                default: 0
              failed:
                type: integer
                format: int32
                default: 0
              rayClusterStatus:
                type: object
                properties:
                  state:
                    type: string
                    description: It becomes ready or suspended, and says nothing of later health.
                  stateTransitionTimes:
                    type: object
                    additionalProperties:
                      type: string
                      format: date-time
                  conditions:
                    type: array
                    items:
                      type: object
                      properties:
                        type:
                          type: string
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          maxLength: 316
                          description: The fact, in CamelCase.
                        status:
                          type: string
                          enum:
                          - 'True'
                          - 'False'
                          - Unknown
                          description: Whether it holds.
                        reason:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                          description: Why, as one word for programs.
                        message:
                          type: string
                          maxLength: 32768
                          description: Why, for people. May be empty.
                        lastTransitionTime:
                          type: string
                          format: date-time
                          description: When the status last changed.
                        observedGeneration:
                          type: integer
                          format: int64
                          minimum: 0
                          description: The object's metadata.generation when this was written.
                      description: One fact about an object, and since when it has been so.
                      required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - type
                  reason:
                    type: string
                  head:
                    type: object
                    properties:
                      podName:
                        type: string
                      podIP:
                        type: string
                      serviceName:
                        type: string
                      serviceIP:
                        type: string
                  endpoints:
                    type: object
                    additionalProperties:
                      type: string
                  desiredWorkerReplicas:
                    type: integer
                    format: int32
                  minWorkerReplicas:
                    type: integer
                    format: int32
                  maxWorkerReplicas:
                    type: integer
                    format: int32
                  availableWorkerReplicas:
                    type: integer
                    format: int32
                  readyWorkerReplicas:
                    type: integer
                    format: int32
                  desiredCPU:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  desiredMemory:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  desiredGPU:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  desiredTPU:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  observedGeneration:
                    type: integer
                    format: int64
                  lastUpdateTime:
                    type: string
                    format: date-time
                    nullable: true
              jobStatusCheckFailureStartTime:
                type: string
                format: date-time
              observedGeneration:
                type: integer
                format: int64
        description: One run of a program on a Ray cluster, which is usually made for it.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: job status
      jsonPath: .status.jobStatus
      type: string
    - name: deployment status
      jsonPath: .status.jobDeploymentStatus
      type: string
    - name: ray cluster name
      jsonPath: .status.rayClusterName
      type: string
    - name: start time
      jsonPath: .status.startTime
      type: string
    - name: end time
      jsonPath: .status.endTime
      type: string
    - name: age
      jsonPath: .metadata.creationTimestamp
      type: date
  - name: v1alpha1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              entrypoint:
                type: string
                description: A shell command.
              entrypointNumCpus:
                type: number
              entrypointNumGpus:
                type: number
              entrypointResources:
                type: string
                description: A JSON map of amounts.
              runtimeEnvYAML:
                type: string
              metadata:
                type: object
                additionalProperties:
                  type: string
              jobId:
                type: string
              rayClusterSpec:
                type: object
                properties:
                  headGroupSpec:
                    type: object
                    properties:
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.PodTemplateSpec
                        description: Its first container runs Ray.
                      rayStartParams:
                        type: object
                        additionalProperties:
                          type: string
                        description: Flags of `ray start`. A shell reads their values.
                      resources:
                        type: object
                        additionalProperties:
                          type: string
                        description: What Ray takes each node to have, if not what its container has.
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                        description: For both Ray's nodes and their pods.
                      serviceType:
                        type: string
                      headService:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.Service
                      enableIngress:
                        type: boolean
                      ingressOptions:
                        type: object
                        properties:
                          host:
                            type: string
                          path:
                            type: string
                          pathType:
                            type: string
                            enum:
                            - Exact
                            - Prefix
                            - ImplementationSpecific
                          tls:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.IngressTLS
                            x-kubernetes-list-type: atomic
                    required:
                    - template
                  workerGroupSpecs:
                    type: array
                    items:
                      type: object
                      properties:
                        template:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.PodTemplateSpec
                          description: Its first container runs Ray.
                        rayStartParams:
                          type: object
                          additionalProperties:
                            type: string
                          description: Flags of `ray start`. A shell reads their values.
                        resources:
                          type: object
                          additionalProperties:
                            type: string
                          description: What Ray takes each node to have, if not what its container has.
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: For both Ray's nodes and their pods.
                        groupName:
                          type: string
                        replicas:
                          type: integer
                          format: int32
                          default: 0
                        minReplicas:
                          type: integer
                          format: int32
                          default: 0
                        maxReplicas:
                          type: integer
                          format: int32
                          default: 2147483647
                        numOfHosts:
                          type: integer
                          format: int32
                          description: The pods of one replica, which come and go together.
                          default: 1
                        idleTimeoutSeconds:
                          type: integer
                          format: int32
                        priority:
                          type: integer
                          format: int32
                          default: 0
                        scaleStrategy:
                          type: object
                          properties:
                            workersToDelete:
                              type: array
                              items:
                                type: string
                              x-kubernetes-list-type: atomic
                        suspend:
                          type: boolean
                      required:
                      - template
                      - groupName
                      - minReplicas
                      - maxReplicas
                    x-kubernetes-list-type: atomic
                  rayVersion:
                    type: string
                    description: That of the image. It decides which probes are used.
                  suspend:
                    type: boolean
                  enableInTreeAutoscaling:
                    type: boolean
                  autoscalerOptions:
                    type: object
                    properties:
                      version:
                        type: string
                        enum:
                        - v1
                        - v2
                      upscalingMode:
                        type: string
                        enum:
                        - Default
                        - Aggressive
                        - Conservative
                      idleTimeoutSeconds:
                        type: integer
                        format: int32
                      image:
                        type: string
                      imagePullPolicy:
                        type: string
                      command:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      args:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                        x-kubernetes-list-type: atomic
                      envFrom:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvFromSource
                        x-kubernetes-list-type: atomic
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.ResourceRequirements
                      securityContext:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.SecurityContext
                      volumeMounts:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.VolumeMount
                        x-kubernetes-list-type: atomic
                    description: What differs from the usual container of Ray's autoscaler, and how that behaves.
                  authOptions:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - disabled
                        - token
                      secretName:
                        type: string
                        description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                      enableK8sTokenAuth:
                        type: boolean
                        description: Have Ray check Kubernetes' tokens instead.
                  gcsFaultToleranceOptions:
                    type: object
                    properties:
                      backend:
                        type: string
                        enum:
                        - redis
                        - rocksdb
                        x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: cannot be changed
                        description: Only redis is supported.
                      redisAddress:
                        type: string
                      redisUsername:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      redisPassword:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      externalStorageNamespace:
                        type: string
                        description: The cluster's UID by default.
                      storage:
                        type: object
                        properties:
                          accessModes:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                          claimName:
                            type: string
                          deletionPolicy:
                            type: string
                            enum:
                            - DeleteWithCluster
                            - Retain
                          size:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          storageClassName:
                            type: string
                          subPath:
                            type: string
                        description: Not supported.
                    description: Keeps the cluster's own state in Redis, so that it outlasts its head.
                  headServiceAnnotations:
                    type: object
                    additionalProperties:
                      type: string
                  upgradeStrategy:
                    type: object
                    properties:
                      type:
                        type: string
                        enum:
                        - Recreate
                        - None
                        description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
                  managedBy:
                    type: string
                    x-kubernetes-validations:
                    - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                      message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                  networkPolicy:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - DenyAll
                        - DenyAllIngress
                        - DenyAllEgress
                        default: DenyAll
                      head:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      worker:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      workerGroups:
                        type: array
                        items:
                          type: object
                          properties:
                            ingressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                              x-kubernetes-list-type: atomic
                            egressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                              x-kubernetes-list-type: atomic
                            groupName:
                              type: string
                          required:
                          - groupName
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - groupName
                    description: Not supported; see the annotation roadstead.dev/network-policies.
                  tlsOptions:
                    type: object
                    properties:
                      enabled:
                        type: boolean
                    description: Not supported; see the annotation roadstead.dev/mtls.
                  historyServerOptions:
                    type: object
                    properties:
                      collectorOptions:
                        type: object
                        properties:
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          env:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.EnvVar
                            x-kubernetes-list-type: atomic
                          resources:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.ResourceRequirements
                    description: Not supported.
                required:
                - headGroupSpec
                x-kubernetes-validations:
                - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
                  message: cannot be changed
                  fieldPath: .managedBy
              clusterSelector:
                type: object
                additionalProperties:
                  type: string
                description: Its key ray.io/cluster names a cluster to use instead.
              submissionMode:
                type: string
                description: 'Who submits it to Ray: K8sJobMode, HTTPMode, SidecarMode or InteractiveMode.'
                default: K8sJobMode
              submitterPodTemplate:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                title: io.k8s.api.core.v1.PodTemplateSpec
              submitterConfig:
                type: object
                properties:
                  backoffLimit:
                    type: integer
                    format: int32
                    description: That of the submitter's Job; 2 by default.
              backoffLimit:
                type: integer
                format: int32
                default: 0
                description: How often it is tried again, each time on a new cluster.
              activeDeadlineSeconds:
                type: integer
                format: int32
              preRunningDeadlineSeconds:
                type: integer
                format: int32
                minimum: 1
              shutdownAfterJobFinishes:
                type: boolean
              ttlSecondsAfterFinished:
                type: integer
                format: int32
                default: 0
              deletionStrategy:
                type: object
                properties:
                  onSuccess:
                    type: object
                    properties:
                      policy:
                        type: string
                        enum:
                        - DeleteCluster
                        - DeleteWorkers
                        - DeleteSelf
                        - DeleteNone
                  onFailure:
                    type: object
                    properties:
                      policy:
                        type: string
                        enum:
                        - DeleteCluster
                        - DeleteWorkers
                        - DeleteSelf
                        - DeleteNone
                  deletionRules:
                    type: array
                    items:
                      type: object
                      properties:
                        policy:
                          type: string
                          enum:
                          - DeleteCluster
                          - DeleteWorkers
                          - DeleteSelf
                          - DeleteNone
                        condition:
                          type: object
                          properties:
                            jobStatus:
                              type: string
                              enum:
                              - SUCCEEDED
                              - FAILED
                            jobDeploymentStatus:
                              type: string
                              enum:
                              - Failed
                            ttlSeconds:
                              type: integer
                              format: int32
                              minimum: 0
                              default: 0
                          x-kubernetes-validations:
                          - rule: has(self.jobStatus) != has(self.jobDeploymentStatus)
                            message: needs jobStatus or jobDeploymentStatus, not both
                      required:
                      - policy
                      - condition
                    x-kubernetes-list-type: atomic
                    minItems: 1
                    description: Of those that are due, the one that deletes most applies.
                x-kubernetes-validations:
                - rule: has(self.onSuccess) == has(self.onFailure) && has(self.onSuccess) != has(self.deletionRules)
                  message: needs either both onSuccess and onFailure, or deletionRules
              suspend:
                type: boolean
                description: It loses its cluster, and starts from the beginning when it is resumed.
              managedBy:
                type: string
                x-kubernetes-validations:
                - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                  message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
            x-kubernetes-validations:
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
          status:
            type: object
            properties:
              jobDeploymentStatus:
                type: string
              jobStatus:
                type: string
                description: As Ray reports it.
              reason:
                type: string
              message:
                type: string
              jobId:
                type: string
              rayClusterName:
                type: string
              dashboardURL:
                type: string
              startTime:
                type: string
                format: date-time
              endTime:
                type: string
                format: date-time
              rayJobInfo:
                type: object
                properties:
                  startTime:
                    type: string
                    format: date-time
                  endTime:
                    type: string
                    format: date-time
                description: As Ray reports them.
              succeeded:
                type: integer
                format: int32
                default: 0
              failed:
                type: integer
                format: int32
                default: 0
              rayClusterStatus:
                type: object
                properties:
                  state:
                    type: string
                    description: It becomes ready or suspended, and says nothing of later health.
                  stateTransitionTimes:
                    type: object
                    additionalProperties:
                      type: string
                      format: date-time
                  conditions:
                    type: array
                    items:
                      type: object
                      properties:
                        type:
                          type: string
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          maxLength: 316
                          description: The fact, in CamelCase.
                        status:
                          type: string
                          enum:
                          - 'True'
                          - 'False'
                          - Unknown
                          description: Whether it holds.
                        reason:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                          description: Why, as one word for programs.
                        message:
                          type: string
                          maxLength: 32768
                          description: Why, for people. May be empty.
                        lastTransitionTime:
                          type: string
                          format: date-time
                          description: When the status last changed.
                        observedGeneration:
                          type: integer
                          format: int64
                          minimum: 0
                          description: The object's metadata.generation when this was written.
                      description: One fact about an object, and since when it has been so.
                      required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - type
                  reason:
                    type: string
                  head:
                    type: object
                    properties:
                      podName:
                        type: string
                      podIP:
                        type: string
                      serviceName:
                        type: string
                      serviceIP:
                        type: string
                  endpoints:
                    type: object
                    additionalProperties:
                      type: string
                  desiredWorkerReplicas:
                    type: integer
                    format: int32
                  minWorkerReplicas:
                    type: integer
                    format: int32
                  maxWorkerReplicas:
                    type: integer
                    format: int32
                  availableWorkerReplicas:
                    type: integer
                    format: int32
                  readyWorkerReplicas:
                    type: integer
                    format: int32
                  desiredCPU:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  desiredMemory:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  desiredGPU:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  desiredTPU:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  observedGeneration:
                    type: integer
                    format: int64
                  lastUpdateTime:
                    type: string
                    format: date-time
                    nullable: true
              jobStatusCheckFailureStartTime:
                type: string
                format: date-time
              observedGeneration:
                type: integer
                format: int64
        description: One run of a program on a Ray cluster, which is usually made for it.
    subresources:
      status: {}
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayservices.ray.io
spec:
  group: ray.io
  scope: Namespaced
  names:
    kind: RayService
    listKind: RayServiceList
    singular: rayservice
    plural: rayservices
    categories:
    - all
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              rayClusterConfig:
                type: object
                properties:
                  headGroupSpec:
                    type: object
                    properties:
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.PodTemplateSpec
                        description: Its first container runs Ray.
                      rayStartParams:
                        type: object
                        additionalProperties:
                          type: string
                        description: Flags of `ray start`. A shell reads their values.
                      resources:
                        type: object
                        additionalProperties:
                          type: string
                        description: What Ray takes each node to have, if not what its container has.
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                        description: For both Ray's nodes and their pods.
                      serviceType:
                        type: string
                      headService:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.Service
                      enableIngress:
                        type: boolean
                      ingressOptions:
                        type: object
                        properties:
                          host:
                            type: string
                          path:
                            type: string
                          pathType:
                            type: string
                            enum:
                            - Exact
                            - Prefix
                            - ImplementationSpecific
                          tls:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.IngressTLS
                            x-kubernetes-list-type: atomic
                    required:
                    - template
                  workerGroupSpecs:
                    type: array
                    items:
                      type: object
                      properties:
                        template:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.PodTemplateSpec
                          description: Its first container runs Ray.
                        rayStartParams:
                          type: object
                          additionalProperties:
                            type: string
                          description: Flags of `ray start`. A shell reads their values.
                        resources:
                          type: object
                          additionalProperties:
                            type: string
                          description: What Ray takes each node to have, if not what its container has.
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: For both Ray's nodes and their pods.
                        groupName:
                          type: string
                        replicas:
                          type: integer
                          format: int32
                          default: 0
                        minReplicas:
                          type: integer
                          format: int32
                          default: 0
                        maxReplicas:
                          type: integer
                          format: int32
                          default: 2147483647
                        numOfHosts:
                          type: integer
                          format: int32
                          description: The pods of one replica, which come and go together.
                          default: 1
                        idleTimeoutSeconds:
                          type: integer
                          format: int32
                        priority:
                          type: integer
                          format: int32
                          default: 0
                        scaleStrategy:
                          type: object
                          properties:
                            workersToDelete:
                              type: array
                              items:
                                type: string
                              x-kubernetes-list-type: atomic
                        suspend:
                          type: boolean
                      required:
                      - template
                      - groupName
                      - minReplicas
                      - maxReplicas
                    x-kubernetes-list-type: atomic
                  rayVersion:
                    type: string
                    description: That of the image. It decides which probes are used.
                  suspend:
                    type: boolean
                  enableInTreeAutoscaling:
                    type: boolean
                  autoscalerOptions:
                    type: object
                    properties:
                      version:
                        type: string
                        enum:
                        - v1
                        - v2
                      upscalingMode:
                        type: string
                        enum:
                        - Default
                        - Aggressive
                        - Conservative
                      idleTimeoutSeconds:
                        type: integer
                        format: int32
                      image:
                        type: string
                      imagePullPolicy:
                        type: string
                      command:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      args:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                        x-kubernetes-list-type: atomic
                      envFrom:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvFromSource
                        x-kubernetes-list-type: atomic
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.ResourceRequirements
                      securityContext:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.SecurityContext
                      volumeMounts:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.VolumeMount
                        x-kubernetes-list-type: atomic
                    description: What differs from the usual container of Ray's autoscaler, and how that behaves.
                  authOptions:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - disabled
                        - token
                      secretName:
                        type: string
                        description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                      enableK8sTokenAuth:
                        type: boolean
                        description: Have Ray check Kubernetes' tokens instead.
                  gcsFaultToleranceOptions:
                    type: object
                    properties:
                      backend:
                        type: string
                        enum:
                        - redis
                        - rocksdb
                        x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: cannot be changed
                        description: Only redis is supported.
                      redisAddress:
                        type: string
                      redisUsername:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      redisPassword:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      externalStorageNamespace:
                        type: string
                        description: The cluster's UID by default.
                      storage:
                        type: object
                        properties:
                          accessModes:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                          claimName:
                            type: string
                          deletionPolicy:
                            type: string
                            enum:
                            - DeleteWithCluster
                            - Retain
                          size:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          storageClassName:
                            type: string
                          subPath:
                            type: string
                        description: Not supported.
                    description: Keeps the cluster's own state in Redis, so that it outlasts its head.
                  headServiceAnnotations:
                    type: object
                    additionalProperties:
                      type: string
                  upgradeStrategy:
                    type: object
                    properties:
                      type:
                        type: string
                        enum:
                        - Recreate
                        - None
                        description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
                  managedBy:
                    type: string
                    x-kubernetes-validations:
                    - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                      message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                  networkPolicy:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - DenyAll
                        - DenyAllIngress
                        - DenyAllEgress
                        default: DenyAll
                      head:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      worker:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      workerGroups:
                        type: array
                        items:
                          type: object
                          properties:
                            ingressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                              x-kubernetes-list-type: atomic
                            egressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                              x-kubernetes-list-type: atomic
                            groupName:
                              type: string
                          required:
                          - groupName
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - groupName
                    description: Not supported; see the annotation roadstead.dev/network-policies.
                  tlsOptions:
                    type: object
                    properties:
                      enabled:
                        type: boolean
                    description: Not supported; see the annotation roadstead.dev/mtls.
                  historyServerOptions:
                    type: object
                    properties:
                      collectorOptions:
                        type: object
                        properties:
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          env:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.EnvVar
                            x-kubernetes-list-type: atomic
                          resources:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.ResourceRequirements
                    description: Not supported.
                required:
                - headGroupSpec
                x-kubernetes-validations:
                - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
                  message: cannot be changed
                  fieldPath: .managedBy
                description: A change to it starts a second cluster, which takes over once it serves.
              serveConfigV2:
                type: string
                description: Ray Serve's configuration, as YAML. A change to it is made in place.
              serveService:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                title: io.k8s.api.core.v1.Service
              excludeHeadPodFromServeSvc:
                type: boolean
              upgradeStrategy:
                type: object
                properties:
                  type:
                    type: string
                    description: NewCluster, the default, or None, with which a change to rayClusterConfig has no effect.
                  clusterUpgradeOptions:
                    type: object
                    properties:
                      gatewayClassName:
                        type: string
                      intervalSeconds:
                        type: integer
                        format: int32
                      stepSizePercent:
                        type: integer
                        format: int32
                      maxSurgePercent:
                        type: integer
                        format: int32
                        default: 100
                    required:
                    - gatewayClassName
                    - intervalSeconds
                    - stepSizePercent
                    description: Not supported.
              rayClusterDeletionDelaySeconds:
                type: integer
                format: int32
                minimum: 0
                description: How long a replaced cluster has to finish its requests; 60 by default.
              suspend:
                type: boolean
              managedBy:
                type: string
                x-kubernetes-validations:
                - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                  message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
              serviceUnhealthySecondThreshold:
                type: integer
                format: int32
                description: Unused.
              deploymentUnhealthySecondThreshold:
                type: integer
                format: int32
                description: Unused.
            required:
            - rayClusterConfig
            x-kubernetes-validations:
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      maxLength: 316
                      description: The fact, in CamelCase.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      description: Why, as one word for programs.
                    message:
                      type: string
                      maxLength: 32768
                      description: Why, for people. May be empty.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      format: int64
                      minimum: 0
                      description: The object's metadata.generation when this was written.
                  description: One fact about an object, and since when it has been so.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              serviceStatus:
                type: string
              numServeEndpoints:
                type: integer
                format: int32
              activeServiceStatus:
                type: object
                properties:
                  rayClusterName:
                    type: string
                  rayClusterStatus:
                    type: object
                    properties:
                      state:
                        type: string
                        description: It becomes ready or suspended, and says nothing of later health.
                      stateTransitionTimes:
                        type: object
                        additionalProperties:
                          type: string
                          format: date-time
                      conditions:
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                              maxLength: 316
                              description: The fact, in CamelCase.
                            status:
                              type: string
                              enum:
                              - 'True'
                              - 'False'
                              - Unknown
                              description: Whether it holds.
                            reason:
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                              description: Why, as one word for programs.
                            message:
                              type: string
                              maxLength: 32768
                              description: Why, for people. May be empty.
                            lastTransitionTime:
                              type: string
                              format: date-time
                              description: When the status last changed.
                            observedGeneration:
                              type: integer
                              format: int64
                              minimum: 0
                              description: The object's metadata.generation when this was written.
                          description: One fact about an object, and since when it has been so.
                          required:
                          - type
                          - status
                          - reason
                          - message
                          - lastTransitionTime
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - type
                      reason:
                        type: string
                      head:
                        type: object
                        properties:
                          podName:
                            type: string
                          podIP:
                            type: string
                          serviceName:
                            type: string
                          serviceIP:
                            type: string
                      endpoints:
                        type: object
                        additionalProperties:
                          type: string
                      desiredWorkerReplicas:
                        type: integer
                        format: int32
                      minWorkerReplicas:
                        type: integer
                        format: int32
                      maxWorkerReplicas:
                        type: integer
                        format: int32
                      availableWorkerReplicas:
                        type: integer
                        format: int32
                      readyWorkerReplicas:
                        type: integer
                        format: int32
                      desiredCPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredMemory:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredGPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredTPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      observedGeneration:
                        type: integer
                        format: int64
                      lastUpdateTime:
                        type: string
                        format: date-time
                        nullable: true
                  applicationStatuses:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        status:
                          type: string
                        message:
                          type: string
                        serveDeploymentStatuses:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              status:
                                type: string
                              message:
                                type: string
                  targetCapacity:
                    type: integer
                    format: int32
                  trafficRoutedPercent:
                    type: integer
                    format: int32
                  lastTrafficMigratedTime:
                    type: string
                    format: date-time
              pendingServiceStatus:
                type: object
                properties:
                  rayClusterName:
                    type: string
                  rayClusterStatus:
                    type: object
                    properties:
                      state:
                        type: string
                        description: It becomes ready or suspended, and says nothing of later health.
                      stateTransitionTimes:
                        type: object
                        additionalProperties:
                          type: string
                          format: date-time
                      conditions:
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                              maxLength: 316
                              description: The fact, in CamelCase.
                            status:
                              type: string
                              enum:
                              - 'True'
                              - 'False'
                              - Unknown
                              description: Whether it holds.
                            reason:
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                              description: Why, as one word for programs.
                            message:
                              type: string
                              maxLength: 32768
                              description: Why, for people. May be empty.
                            lastTransitionTime:
                              type: string
                              format: date-time
                              description: When the status last changed.
                            observedGeneration:
                              type: integer
                              format: int64
                              minimum: 0
                              description: The object's metadata.generation when this was written.
                          description: One fact about an object, and since when it has been so.
                          required:
                          - type
                          - status
                          - reason
                          - message
                          - lastTransitionTime
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - type
                      reason:
                        type: string
                      head:
                        type: object
                        properties:
                          podName:
                            type: string
                          podIP:
                            type: string
                          serviceName:
                            type: string
                          serviceIP:
                            type: string
                      endpoints:
                        type: object
                        additionalProperties:
                          type: string
                      desiredWorkerReplicas:
                        type: integer
                        format: int32
                      minWorkerReplicas:
                        type: integer
                        format: int32
                      maxWorkerReplicas:
                        type: integer
                        format: int32
                      availableWorkerReplicas:
                        type: integer
                        format: int32
                      readyWorkerReplicas:
                        type: integer
                        format: int32
                      desiredCPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredMemory:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredGPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredTPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      observedGeneration:
                        type: integer
                        format: int64
                      lastUpdateTime:
                        type: string
                        format: date-time
                        nullable: true
                  applicationStatuses:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        status:
                          type: string
                        message:
                          type: string
                        serveDeploymentStatuses:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              status:
                                type: string
                              message:
                                type: string
                  targetCapacity:
                    type: integer
                    format: int32
                  trafficRoutedPercent:
                    type: integer
                    format: int32
                  lastTrafficMigratedTime:
                    type: string
                    format: date-time
              observedGeneration:
                type: integer
                format: int64
              lastUpdateTime:
                type: string
                format: date-time
        description: Ray Serve applications, on a cluster that can be replaced while they answer.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: service status
      jsonPath: .status.serviceStatus
      type: string
    - name: num serve endpoints
      jsonPath: .status.numServeEndpoints
      type: string
  - name: v1alpha1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              rayClusterConfig:
                type: object
                properties:
                  headGroupSpec:
                    type: object
                    properties:
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.PodTemplateSpec
                        description: Its first container runs Ray.
                      rayStartParams:
                        type: object
                        additionalProperties:
                          type: string
                        description: Flags of `ray start`. A shell reads their values.
                      resources:
                        type: object
                        additionalProperties:
                          type: string
                        description: What Ray takes each node to have, if not what its container has.
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                        description: For both Ray's nodes and their pods.
                      serviceType:
                        type: string
                      headService:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.Service
                      enableIngress:
                        type: boolean
                      ingressOptions:
                        type: object
                        properties:
                          host:
                            type: string
                          path:
                            type: string
                          pathType:
                            type: string
                            enum:
                            - Exact
                            - Prefix
                            - ImplementationSpecific
                          tls:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.IngressTLS
                            x-kubernetes-list-type: atomic
                    required:
                    - template
                  workerGroupSpecs:
                    type: array
                    items:
                      type: object
                      properties:
                        template:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.PodTemplateSpec
                          description: Its first container runs Ray.
                        rayStartParams:
                          type: object
                          additionalProperties:
                            type: string
                          description: Flags of `ray start`. A shell reads their values.
                        resources:
                          type: object
                          additionalProperties:
                            type: string
                          description: What Ray takes each node to have, if not what its container has.
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: For both Ray's nodes and their pods.
                        groupName:
                          type: string
                        replicas:
                          type: integer
                          format: int32
                          default: 0
                        minReplicas:
                          type: integer
                          format: int32
                          default: 0
                        maxReplicas:
                          type: integer
                          format: int32
                          default: 2147483647
                        numOfHosts:
                          type: integer
                          format: int32
                          description: The pods of one replica, which come and go together.
                          default: 1
                        idleTimeoutSeconds:
                          type: integer
                          format: int32
                        priority:
                          type: integer
                          format: int32
                          default: 0
                        scaleStrategy:
                          type: object
                          properties:
                            workersToDelete:
                              type: array
                              items:
                                type: string
                              x-kubernetes-list-type: atomic
                        suspend:
                          type: boolean
                      required:
                      - template
                      - groupName
                      - minReplicas
                      - maxReplicas
                    x-kubernetes-list-type: atomic
                  rayVersion:
                    type: string
                    description: That of the image. It decides which probes are used.
                  suspend:
                    type: boolean
                  enableInTreeAutoscaling:
                    type: boolean
                  autoscalerOptions:
                    type: object
                    properties:
                      version:
                        type: string
                        enum:
                        - v1
                        - v2
                      upscalingMode:
                        type: string
                        enum:
                        - Default
                        - Aggressive
                        - Conservative
                      idleTimeoutSeconds:
                        type: integer
                        format: int32
                      image:
                        type: string
                      imagePullPolicy:
                        type: string
                      command:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      args:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                        x-kubernetes-list-type: atomic
                      envFrom:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvFromSource
                        x-kubernetes-list-type: atomic
                      resources:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.ResourceRequirements
                      securityContext:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        title: io.k8s.api.core.v1.SecurityContext
                      volumeMounts:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.VolumeMount
                        x-kubernetes-list-type: atomic
                    description: What differs from the usual container of Ray's autoscaler, and how that behaves.
                  authOptions:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - disabled
                        - token
                      secretName:
                        type: string
                        description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                      enableK8sTokenAuth:
                        type: boolean
                        description: Have Ray check Kubernetes' tokens instead.
                  gcsFaultToleranceOptions:
                    type: object
                    properties:
                      backend:
                        type: string
                        enum:
                        - redis
                        - rocksdb
                        x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: cannot be changed
                        description: Only redis is supported.
                      redisAddress:
                        type: string
                      redisUsername:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      redisPassword:
                        type: object
                        properties:
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.EnvVarSource
                      externalStorageNamespace:
                        type: string
                        description: The cluster's UID by default.
                      storage:
                        type: object
                        properties:
                          accessModes:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                          claimName:
                            type: string
                          deletionPolicy:
                            type: string
                            enum:
                            - DeleteWithCluster
                            - Retain
                          size:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          storageClassName:
                            type: string
                          subPath:
                            type: string
                        description: Not supported.
                    description: Keeps the cluster's own state in Redis, so that it outlasts its head.
                  headServiceAnnotations:
                    type: object
                    additionalProperties:
                      type: string
                  upgradeStrategy:
                    type: object
                    properties:
                      type:
                        type: string
                        enum:
                        - Recreate
                        - None
                        description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
                  managedBy:
                    type: string
                    x-kubernetes-validations:
                    - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                      message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                  networkPolicy:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - DenyAll
                        - DenyAllIngress
                        - DenyAllEgress
                        default: DenyAll
                      head:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      worker:
                        type: object
                        properties:
                          ingressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                            x-kubernetes-list-type: atomic
                          egressRules:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                            x-kubernetes-list-type: atomic
                      workerGroups:
                        type: array
                        items:
                          type: object
                          properties:
                            ingressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                              x-kubernetes-list-type: atomic
                            egressRules:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                              x-kubernetes-list-type: atomic
                            groupName:
                              type: string
                          required:
                          - groupName
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - groupName
                    description: Not supported; see the annotation roadstead.dev/network-policies.
                  tlsOptions:
                    type: object
                    properties:
                      enabled:
                        type: boolean
                    description: Not supported; see the annotation roadstead.dev/mtls.
                  historyServerOptions:
                    type: object
                    properties:
                      collectorOptions:
                        type: object
                        properties:
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          env:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.EnvVar
                            x-kubernetes-list-type: atomic
                          resources:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.ResourceRequirements
                    description: Not supported.
                required:
                - headGroupSpec
                x-kubernetes-validations:
                - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
                  message: cannot be changed
                  fieldPath: .managedBy
                description: A change to it starts a second cluster, which takes over once it serves.
              serveConfigV2:
                type: string
                description: Ray Serve's configuration, as YAML. A change to it is made in place.
              serveService:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                title: io.k8s.api.core.v1.Service
              excludeHeadPodFromServeSvc:
                type: boolean
              upgradeStrategy:
                type: object
                properties:
                  type:
                    type: string
                    description: NewCluster, the default, or None, with which a change to rayClusterConfig has no effect.
                  clusterUpgradeOptions:
                    type: object
                    properties:
                      gatewayClassName:
                        type: string
                      intervalSeconds:
                        type: integer
                        format: int32
                      stepSizePercent:
                        type: integer
                        format: int32
                      maxSurgePercent:
                        type: integer
                        format: int32
                        default: 100
                    required:
                    - gatewayClassName
                    - intervalSeconds
                    - stepSizePercent
                    description: Not supported.
              rayClusterDeletionDelaySeconds:
                type: integer
                format: int32
                minimum: 0
                description: How long a replaced cluster has to finish its requests; 60 by default.
              suspend:
                type: boolean
              managedBy:
                type: string
                x-kubernetes-validations:
                - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                  message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
              serviceUnhealthySecondThreshold:
                type: integer
                format: int32
                description: Unused.
              deploymentUnhealthySecondThreshold:
                type: integer
                format: int32
                description: Unused.
            x-kubernetes-validations:
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      maxLength: 316
                      description: The fact, in CamelCase.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      description: Why, as one word for programs.
                    message:
                      type: string
                      maxLength: 32768
                      description: Why, for people. May be empty.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      format: int64
                      minimum: 0
                      description: The object's metadata.generation when this was written.
                  description: One fact about an object, and since when it has been so.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              serviceStatus:
                type: string
              numServeEndpoints:
                type: integer
                format: int32
              activeServiceStatus:
                type: object
                properties:
                  rayClusterName:
                    type: string
                  rayClusterStatus:
                    type: object
                    properties:
                      state:
                        type: string
                        description: It becomes ready or suspended, and says nothing of later health.
                      stateTransitionTimes:
                        type: object
                        additionalProperties:
                          type: string
                          format: date-time
                      conditions:
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                              maxLength: 316
                              description: The fact, in CamelCase.
                            status:
                              type: string
                              enum:
                              - 'True'
                              - 'False'
                              - Unknown
                              description: Whether it holds.
                            reason:
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                              description: Why, as one word for programs.
                            message:
                              type: string
                              maxLength: 32768
                              description: Why, for people. May be empty.
                            lastTransitionTime:
                              type: string
                              format: date-time
                              description: When the status last changed.
                            observedGeneration:
                              type: integer
                              format: int64
                              minimum: 0
                              description: The object's metadata.generation when this was written.
                          description: One fact about an object, and since when it has been so.
                          required:
                          - type
                          - status
                          - reason
                          - message
                          - lastTransitionTime
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - type
                      reason:
                        type: string
                      head:
                        type: object
                        properties:
                          podName:
                            type: string
                          podIP:
                            type: string
                          serviceName:
                            type: string
                          serviceIP:
                            type: string
                      endpoints:
                        type: object
                        additionalProperties:
                          type: string
                      desiredWorkerReplicas:
                        type: integer
                        format: int32
                      minWorkerReplicas:
                        type: integer
                        format: int32
                      maxWorkerReplicas:
                        type: integer
                        format: int32
                      availableWorkerReplicas:
                        type: integer
                        format: int32
                      readyWorkerReplicas:
                        type: integer
                        format: int32
                      desiredCPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredMemory:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredGPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredTPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      observedGeneration:
                        type: integer
                        format: int64
                      lastUpdateTime:
                        type: string
                        format: date-time
                        nullable: true
                  applicationStatuses:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        status:
                          type: string
                        message:
                          type: string
                        serveDeploymentStatuses:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              status:
                                type: string
                              message:
                                type: string
                              healthLastUpdateTime:
                                type: string
                                format: date-time
                                description: Unused.
                        healthLastUpdateTime:
                          type: string
                          format: date-time
                          description: Unused.
                  targetCapacity:
                    type: integer
                    format: int32
                  trafficRoutedPercent:
                    type: integer
                    format: int32
                  lastTrafficMigratedTime:
                    type: string
                    format: date-time
              pendingServiceStatus:
                type: object
                properties:
                  rayClusterName:
                    type: string
                  rayClusterStatus:
                    type: object
                    properties:
                      state:
                        type: string
                        description: It becomes ready or suspended, and says nothing of later health.
                      stateTransitionTimes:
                        type: object
                        additionalProperties:
                          type: string
                          format: date-time
                      conditions:
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                              maxLength: 316
                              description: The fact, in CamelCase.
                            status:
                              type: string
                              enum:
                              - 'True'
                              - 'False'
                              - Unknown
                              description: Whether it holds.
                            reason:
                              type: string
                              minLength: 1
                              maxLength: 1024
                              pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                              description: Why, as one word for programs.
                            message:
                              type: string
                              maxLength: 32768
                              description: Why, for people. May be empty.
                            lastTransitionTime:
                              type: string
                              format: date-time
                              description: When the status last changed.
                            observedGeneration:
                              type: integer
                              format: int64
                              minimum: 0
                              description: The object's metadata.generation when this was written.
                          description: One fact about an object, and since when it has been so.
                          required:
                          - type
                          - status
                          - reason
                          - message
                          - lastTransitionTime
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - type
                      reason:
                        type: string
                      head:
                        type: object
                        properties:
                          podName:
                            type: string
                          podIP:
                            type: string
                          serviceName:
                            type: string
                          serviceIP:
                            type: string
                      endpoints:
                        type: object
                        additionalProperties:
                          type: string
                      desiredWorkerReplicas:
                        type: integer
                        format: int32
                      minWorkerReplicas:
                        type: integer
                        format: int32
                      maxWorkerReplicas:
                        type: integer
                        format: int32
                      availableWorkerReplicas:
                        type: integer
                        format: int32
                      readyWorkerReplicas:
                        type: integer
                        format: int32
                      desiredCPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredMemory:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredGPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      desiredTPU:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      observedGeneration:
                        type: integer
                        format: int64
                      lastUpdateTime:
                        type: string
                        format: date-time
                        nullable: true
                  applicationStatuses:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        status:
                          type: string
                        message:
                          type: string
                        serveDeploymentStatuses:
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              status:
                                type: string
                              message:
                                type: string
                              healthLastUpdateTime:
                                type: string
                                format: date-time
                                description: Unused.
                        healthLastUpdateTime:
                          type: string
                          format: date-time
                          description: Unused.
                  targetCapacity:
                    type: integer
                    format: int32
                  trafficRoutedPercent:
                    type: integer
                    format: int32
                  lastTrafficMigratedTime:
                    type: string
                    format: date-time
              observedGeneration:
                type: integer
                format: int64
              lastUpdateTime:
                type: string
                format: date-time
        description: Ray Serve applications, on a cluster that can be replaced while they answer.
    subresources:
      status: {}
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: raycronjobs.ray.io
spec:
  group: ray.io
  scope: Namespaced
  names:
    kind: RayCronJob
    listKind: RayCronJobList
    singular: raycronjob
    plural: raycronjobs
    categories:
    - all
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
            description: The group and version that this object is written in.
          kind:
            type: string
            description: What sort of object this is.
          metadata:
            type: object
          spec:
            type: object
            properties:
              schedule:
                type: string
                description: In the five fields of cron, or such as @daily.
              jobTemplate:
                type: object
                properties:
                  entrypoint:
                    type: string
                    description: A shell command.
                  entrypointNumCpus:
                    type: number
                  entrypointNumGpus:
                    type: number
                  entrypointResources:
                    type: string
                    description: A JSON map of amounts.
                  runtimeEnvYAML:
                    type: string
                  metadata:
                    type: object
                    additionalProperties:
                      type: string
                  jobId:
                    type: string
                  rayClusterSpec:
                    type: object
                    properties:
                      headGroupSpec:
                        type: object
                        properties:
                          template:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.PodTemplateSpec
                            description: Its first container runs Ray.
                          rayStartParams:
                            type: object
                            additionalProperties:
                              type: string
                            description: Flags of `ray start`. A shell reads their values.
                          resources:
                            type: object
                            additionalProperties:
                              type: string
                            description: What Ray takes each node to have, if not what its container has.
                          labels:
                            type: object
                            additionalProperties:
                              type: string
                            description: For both Ray's nodes and their pods.
                          serviceType:
                            type: string
                          headService:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.Service
                          enableIngress:
                            type: boolean
                          ingressOptions:
                            type: object
                            properties:
                              host:
                                type: string
                              path:
                                type: string
                              pathType:
                                type: string
                                enum:
                                - Exact
                                - Prefix
                                - ImplementationSpecific
                              tls:
                                type: array
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  title: io.k8s.api.networking.v1.IngressTLS
                                x-kubernetes-list-type: atomic
                        required:
                        - template
                      workerGroupSpecs:
                        type: array
                        items:
                          type: object
                          properties:
                            template:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.PodTemplateSpec
                              description: Its first container runs Ray.
                            rayStartParams:
                              type: object
                              additionalProperties:
                                type: string
                              description: Flags of `ray start`. A shell reads their values.
                            resources:
                              type: object
                              additionalProperties:
                                type: string
                              description: What Ray takes each node to have, if not what its container has.
                            labels:
                              type: object
                              additionalProperties:
                                type: string
                              description: For both Ray's nodes and their pods.
                            groupName:
                              type: string
                            replicas:
                              type: integer
                              format: int32
                              default: 0
                            minReplicas:
                              type: integer
                              format: int32
                              default: 0
                            maxReplicas:
                              type: integer
                              format: int32
                              default: 2147483647
                            numOfHosts:
                              type: integer
                              format: int32
                              description: The pods of one replica, which come and go together.
                              default: 1
                            idleTimeoutSeconds:
                              type: integer
                              format: int32
                            priority:
                              type: integer
                              format: int32
                              default: 0
                            scaleStrategy:
                              type: object
                              properties:
                                workersToDelete:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                            suspend:
                              type: boolean
                          required:
                          - template
                          - groupName
                          - minReplicas
                          - maxReplicas
                        x-kubernetes-list-type: atomic
                      rayVersion:
                        type: string
                        description: That of the image. It decides which probes are used.
                      suspend:
                        type: boolean
                      enableInTreeAutoscaling:
                        type: boolean
                      autoscalerOptions:
                        type: object
                        properties:
                          version:
                            type: string
                            enum:
                            - v1
                            - v2
                          upscalingMode:
                            type: string
                            enum:
                            - Default
                            - Aggressive
                            - Conservative
                          idleTimeoutSeconds:
                            type: integer
                            format: int32
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          command:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                          args:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                          env:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.EnvVar
                            x-kubernetes-list-type: atomic
                          envFrom:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.EnvFromSource
                            x-kubernetes-list-type: atomic
                          resources:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.ResourceRequirements
                          securityContext:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            title: io.k8s.api.core.v1.SecurityContext
                          volumeMounts:
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.core.v1.VolumeMount
                            x-kubernetes-list-type: atomic
                        description: What differs from the usual container of Ray's autoscaler, and how that behaves.
                      authOptions:
                        type: object
                        properties:
                          mode:
                            type: string
                            enum:
                            - disabled
                            - token
                          secretName:
                            type: string
                            description: A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster.
                          enableK8sTokenAuth:
                            type: boolean
                            description: Have Ray check Kubernetes' tokens instead.
                      gcsFaultToleranceOptions:
                        type: object
                        properties:
                          backend:
                            type: string
                            enum:
                            - redis
                            - rocksdb
                            x-kubernetes-validations:
                            - rule: self == oldSelf
                              message: cannot be changed
                            description: Only redis is supported.
                          redisAddress:
                            type: string
                          redisUsername:
                            type: object
                            properties:
                              value:
                                type: string
                              valueFrom:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.core.v1.EnvVarSource
                          redisPassword:
                            type: object
                            properties:
                              value:
                                type: string
                              valueFrom:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.core.v1.EnvVarSource
                          externalStorageNamespace:
                            type: string
                            description: The cluster's UID by default.
                          storage:
                            type: object
                            properties:
                              accessModes:
                                type: array
                                items:
                                  type: string
                                x-kubernetes-list-type: atomic
                              claimName:
                                type: string
                              deletionPolicy:
                                type: string
                                enum:
                                - DeleteWithCluster
                                - Retain
                              size:
                                anyOf:
                                - type: integer
                                - type: string
                                x-kubernetes-int-or-string: true
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              storageClassName:
                                type: string
                              subPath:
                                type: string
                            description: Not supported.
                        description: Keeps the cluster's own state in Redis, so that it outlasts its head.
                      headServiceAnnotations:
                        type: object
                        additionalProperties:
                          type: string
                      upgradeStrategy:
                        type: object
                        properties:
                          type:
                            type: string
                            enum:
                            - Recreate
                            - None
                            description: With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later.
                      managedBy:
                        type: string
                        x-kubernetes-validations:
                        - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                          message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                      networkPolicy:
                        type: object
                        properties:
                          mode:
                            type: string
                            enum:
                            - DenyAll
                            - DenyAllIngress
                            - DenyAllEgress
                            default: DenyAll
                          head:
                            type: object
                            properties:
                              ingressRules:
                                type: array
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                                x-kubernetes-list-type: atomic
                              egressRules:
                                type: array
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                                x-kubernetes-list-type: atomic
                          worker:
                            type: object
                            properties:
                              ingressRules:
                                type: array
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                                x-kubernetes-list-type: atomic
                              egressRules:
                                type: array
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                                x-kubernetes-list-type: atomic
                          workerGroups:
                            type: array
                            items:
                              type: object
                              properties:
                                ingressRules:
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    title: io.k8s.api.networking.v1.NetworkPolicyIngressRule
                                  x-kubernetes-list-type: atomic
                                egressRules:
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    title: io.k8s.api.networking.v1.NetworkPolicyEgressRule
                                  x-kubernetes-list-type: atomic
                                groupName:
                                  type: string
                              required:
                              - groupName
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                            - groupName
                        description: Not supported; see the annotation roadstead.dev/network-policies.
                      tlsOptions:
                        type: object
                        properties:
                          enabled:
                            type: boolean
                        description: Not supported; see the annotation roadstead.dev/mtls.
                      historyServerOptions:
                        type: object
                        properties:
                          collectorOptions:
                            type: object
                            properties:
                              image:
                                type: string
                              imagePullPolicy:
                                type: string
                              env:
                                type: array
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  title: io.k8s.api.core.v1.EnvVar
                                x-kubernetes-list-type: atomic
                              resources:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.core.v1.ResourceRequirements
                        description: Not supported.
                    required:
                    - headGroupSpec
                    x-kubernetes-validations:
                    - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
                      message: cannot be changed
                      fieldPath: .managedBy
                  clusterSelector:
                    type: object
                    additionalProperties:
                      type: string
                    description: Its key ray.io/cluster names a cluster to use instead.
                  submissionMode:
                    type: string
                    description: 'Who submits it to Ray: K8sJobMode, HTTPMode, SidecarMode or InteractiveMode.'
                    default: K8sJobMode
                  submitterPodTemplate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.PodTemplateSpec
                  submitterConfig:
                    type: object
                    properties:
                      backoffLimit:
                        type: integer
                        format: int32
                        description: That of the submitter's Job; 2 by default.
                  backoffLimit:
                    type: integer
                    format: int32
                    default: 0
                    description: How often it is tried again, each time on a new cluster.
                  activeDeadlineSeconds:
                    type: integer
                    format: int32
                  preRunningDeadlineSeconds:
                    type: integer
                    format: int32
                    minimum: 1
                  shutdownAfterJobFinishes:
                    type: boolean
                  ttlSecondsAfterFinished:
                    type: integer
                    format: int32
                    default: 0
                  deletionStrategy:
                    type: object
                    properties:
                      onSuccess:
                        type: object
                        properties:
                          policy:
                            type: string
                            enum:
                            - DeleteCluster
                            - DeleteWorkers
                            - DeleteSelf
                            - DeleteNone
                      onFailure:
                        type: object
                        properties:
                          policy:
                            type: string
                            enum:
                            - DeleteCluster
                            - DeleteWorkers
                            - DeleteSelf
                            - DeleteNone
                      deletionRules:
                        type: array
                        items:
                          type: object
                          properties:
                            policy:
                              type: string
                              enum:
                              - DeleteCluster
                              - DeleteWorkers
                              - DeleteSelf
                              - DeleteNone
                            condition:
                              type: object
                              properties:
                                jobStatus:
                                  type: string
                                  enum:
                                  - SUCCEEDED
                                  - FAILED
                                jobDeploymentStatus:
                                  type: string
                                  enum:
                                  - Failed
                                ttlSeconds:
                                  type: integer
                                  format: int32
                                  minimum: 0
                                  default: 0
                              x-kubernetes-validations:
                              - rule: has(self.jobStatus) != has(self.jobDeploymentStatus)
                                message: needs jobStatus or jobDeploymentStatus, not both
                          required:
                          - policy
                          - condition
                        x-kubernetes-list-type: atomic
                        minItems: 1
                        description: Of those that are due, the one that deletes most applies.
                    x-kubernetes-validations:
                    - rule: has(self.onSuccess) == has(self.onFailure) && has(self.onSuccess) != has(self.deletionRules)
                      message: needs either both onSuccess and onFailure, or deletionRules
                  suspend:
                    type: boolean
                    description: It loses its cluster, and starts from the beginning when it is resumed.
                  managedBy:
                    type: string
                    x-kubernetes-validations:
                    - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                      message: must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                x-kubernetes-validations:
                - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
                  message: cannot be changed
                  fieldPath: .managedBy
              timeZone:
                type: string
                minLength: 1
                description: The operator's by default.
              suspend:
                type: boolean
            required:
            - schedule
            - jobTemplate
          status:
            type: object
            properties:
              lastScheduleTime:
                type: string
                format: date-time
        description: RayJobs on a schedule.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: schedule
      jsonPath: .spec.schedule
      type: string
    - name: timezone
      jsonPath: .spec.timeZone
      type: string
    - name: last schedule
      jsonPath: .status.lastScheduleTime
      type: date
    - name: age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: suspend
      jsonPath: .spec.suspend
      type: boolean
