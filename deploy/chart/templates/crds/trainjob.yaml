{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
{{- if eq (include "roadstead.mode" (list $ "trainjob" "manage")) "manage" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trainjobs.trainer.kubeflow.org
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: trainer.kubeflow.org
  scope: Namespaced
  names:
    kind: TrainJob
    listKind: TrainJobList
    singular: trainjob
    plural: trainjobs
  versions:
  - name: v1alpha1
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
              runtimeRef:
                type: object
                properties:
                  name:
                    type: string
                    minLength: 1
                    maxLength: 253
                  apiGroup:
                    type: string
                    maxLength: 253
                    default: trainer.kubeflow.org
                  kind:
                    type: string
                    maxLength: 253
                    description: Or TrainingRuntime, for one in the TrainJob's namespace.
                    default: ClusterTrainingRuntime
                required:
                - name
                description: The runtime is copied when the TrainJob is first seen, and later changes to it have no effect.
              initializer:
                type: object
                properties:
                  dataset:
                    type: object
                    properties:
                      storageUri:
                        type: string
                        maxLength: 2048
                        x-kubernetes-validations:
                        - rule: self == '' || self.matches('^[A-Za-z][-+.A-Za-z0-9]*://.')
                          message: must be a URI such as hf://owner/name
                        description: Given to the initializer as STORAGE_URI.
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                          properties:
                            name:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        maxItems: 128
                        x-kubernetes-list-map-keys:
                        - name
                      secretRef:
                        type: object
                        properties:
                          name:
                            type: string
                            default: ''
                        description: A Secret whose keys become variables.
                        x-kubernetes-map-type: atomic
                    description: Where an initializer downloads from.
                  model:
                    type: object
                    properties:
                      storageUri:
                        type: string
                        maxLength: 2048
                        x-kubernetes-validations:
                        - rule: self == '' || self.matches('^[A-Za-z][-+.A-Za-z0-9]*://.')
                          message: must be a URI such as hf://owner/name
                        description: Given to the initializer as STORAGE_URI.
                      env:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          title: io.k8s.api.core.v1.EnvVar
                          properties:
                            name:
                              type: string
                          required:
                          - name
                        x-kubernetes-list-type: map
                        maxItems: 128
                        x-kubernetes-list-map-keys:
                        - name
                      secretRef:
                        type: object
                        properties:
                          name:
                            type: string
                            default: ''
                        description: A Secret whose keys become variables.
                        x-kubernetes-map-type: atomic
                    description: Where an initializer downloads from.
              trainer:
                type: object
                properties:
                  image:
                    type: string
                    maxLength: 500
                  command:
                    type: array
                    items:
                      type: string
                      maxLength: 1048576
                    x-kubernetes-list-type: atomic
                    maxItems: 128
                  args:
                    type: array
                    items:
                      type: string
                      maxLength: 1048576
                    x-kubernetes-list-type: atomic
                    maxItems: 128
                  env:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.EnvVar
                      properties:
                        name:
                          type: string
                      required:
                      - name
                    x-kubernetes-list-type: map
                    maxItems: 128
                    x-kubernetes-list-map-keys:
                    - name
                    description: Merged by name.
                  numNodes:
                    type: integer
                    format: int32
                    minimum: 0
                  numProcPerNode:
                    type: integer
                    format: int32
                    x-kubernetes-validations:
                    - rule: self >= 1
                      message: must be at least 1
                  resourcesPerNode:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.ResourceRequirements
                    description: Merged resource by resource.
                description: What differs from the runtime's container named node.
              runtimePatches:
                type: array
                items:
                  type: object
                  properties:
                    manager:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Who keeps this entry, as a path such as example.com/tool.
                    time:
                      type: string
                      format: date-time
                      description: When it last changed. It is set on admission.
                    trainingRuntimeSpec:
                      type: object
                      properties:
                        template:
                          type: object
                          properties:
                            metadata:
                              type: object
                              properties:
                                name:
                                  type: string
                                namespace:
                                  type: string
                                labels:
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  type: object
                                  additionalProperties:
                                    type: string
                                finalizers:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                              description: The metadata of an object that is yet to be made.
                            spec:
                              type: object
                              properties:
                                replicatedJobs:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        minLength: 1
                                        maxLength: 253
                                      template:
                                        type: object
                                        properties:
                                          metadata:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                              namespace:
                                                type: string
                                              labels:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                              annotations:
                                                type: object
                                                additionalProperties:
                                                  type: string
                                              finalizers:
                                                type: array
                                                items:
                                                  type: string
                                                x-kubernetes-list-type: atomic
                                            description: The metadata of an object that is yet to be made.
                                          spec:
                                            type: object
                                            properties:
                                              template:
                                                type: object
                                                properties:
                                                  metadata:
                                                    type: object
                                                    properties:
                                                      name:
                                                        type: string
                                                      namespace:
                                                        type: string
                                                      labels:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                      annotations:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                      finalizers:
                                                        type: array
                                                        items:
                                                          type: string
                                                        x-kubernetes-list-type: atomic
                                                    description: The metadata of an object that is yet to be made.
                                                  spec:
                                                    type: object
                                                    properties:
                                                      nodeSelector:
                                                        type: object
                                                        additionalProperties:
                                                          type: string
                                                      affinity:
                                                        type: object
                                                        x-kubernetes-preserve-unknown-fields: true
                                                        title: io.k8s.api.core.v1.Affinity
                                                      tolerations:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            key:
                                                              type: string
                                                              description: The taint's key. Empty matches every key.
                                                            operator:
                                                              type: string
                                                              description: Equal, the default, compares the value; Exists matches any.
                                                            value:
                                                              type: string
                                                              description: The taint's value.
                                                            effect:
                                                              type: string
                                                              description: The taint's effect. Empty matches every effect.
                                                            tolerationSeconds:
                                                              type: integer
                                                              format: int64
                                                              description: How long the pod may stay once a NoExecute taint appears. Absent means for ever.
                                                          description: Lets a pod onto nodes that have a matching taint.
                                                        x-kubernetes-list-type: atomic
                                                        maxItems: 128
                                                        description: These replace the runtime's.
                                                      schedulingGates:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                          required:
                                                          - name
                                                        x-kubernetes-list-type: map
                                                        maxItems: 16
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                      serviceAccountName:
                                                        type: string
                                                        maxLength: 253
                                                      volumes:
                                                        type: array
                                                        items:
                                                          type: object
                                                          x-kubernetes-preserve-unknown-fields: true
                                                          title: io.k8s.api.core.v1.Volume
                                                          properties:
                                                            name:
                                                              type: string
                                                          required:
                                                          - name
                                                        x-kubernetes-list-type: map
                                                        maxItems: 128
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                      initContainers:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                              minLength: 1
                                                              maxLength: 253
                                                            env:
                                                              type: array
                                                              items:
                                                                type: object
                                                                x-kubernetes-preserve-unknown-fields: true
                                                                title: io.k8s.api.core.v1.EnvVar
                                                                properties:
                                                                  name:
                                                                    type: string
                                                                required:
                                                                - name
                                                              x-kubernetes-list-type: map
                                                              maxItems: 128
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                            volumeMounts:
                                                              type: array
                                                              items:
                                                                type: object
                                                                x-kubernetes-preserve-unknown-fields: true
                                                                title: io.k8s.api.core.v1.VolumeMount
                                                                properties:
                                                                  name:
                                                                    type: string
                                                                required:
                                                                - name
                                                              x-kubernetes-list-type: map
                                                              maxItems: 128
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                            securityContext:
                                                              type: object
                                                              x-kubernetes-preserve-unknown-fields: true
                                                              title: io.k8s.api.core.v1.SecurityContext
                                                          required:
                                                          - name
                                                        x-kubernetes-list-type: map
                                                        maxItems: 64
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                      containers:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                              minLength: 1
                                                              maxLength: 253
                                                            env:
                                                              type: array
                                                              items:
                                                                type: object
                                                                x-kubernetes-preserve-unknown-fields: true
                                                                title: io.k8s.api.core.v1.EnvVar
                                                                properties:
                                                                  name:
                                                                    type: string
                                                                required:
                                                                - name
                                                              x-kubernetes-list-type: map
                                                              maxItems: 128
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                            volumeMounts:
                                                              type: array
                                                              items:
                                                                type: object
                                                                x-kubernetes-preserve-unknown-fields: true
                                                                title: io.k8s.api.core.v1.VolumeMount
                                                                properties:
                                                                  name:
                                                                    type: string
                                                                required:
                                                                - name
                                                              x-kubernetes-list-type: map
                                                              maxItems: 128
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                            securityContext:
                                                              type: object
                                                              x-kubernetes-preserve-unknown-fields: true
                                                              title: io.k8s.api.core.v1.SecurityContext
                                                          required:
                                                          - name
                                                        x-kubernetes-list-type: map
                                                        maxItems: 64
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                      imagePullSecrets:
                                                        type: array
                                                        items:
                                                          type: object
                                                          properties:
                                                            name:
                                                              type: string
                                                              default: ''
                                                          description: An object in the same namespace.
                                                          x-kubernetes-map-type: atomic
                                                        x-kubernetes-list-type: map
                                                        maxItems: 64
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                      securityContext:
                                                        type: object
                                                        x-kubernetes-preserve-unknown-fields: true
                                                        title: io.k8s.api.core.v1.PodSecurityContext
                                                      terminationGracePeriodSeconds:
                                                        type: integer
                                                        format: int64
                                                        minimum: 0
                                                    description: Only the first four can change later.
                                    required:
                                    - name
                                  x-kubernetes-list-type: map
                                  maxItems: 100
                                  x-kubernetes-list-map-keys:
                                  - name
                  required:
                  - manager
                x-kubernetes-list-type: map
                maxItems: 16
                x-kubernetes-list-map-keys:
                - manager
                description: Merged into the runtime's template in order. They can change only while nothing runs.
              suspend:
                type: boolean
                default: false
              activeDeadlineSeconds:
                type: integer
                format: int64
                minimum: 1
                description: How long it may run, from its creation or its latest resumption.
              managedBy:
                type: string
                maxLength: 253
                x-kubernetes-validations:
                - rule: self in ['trainer.kubeflow.org/trainjob-controller', 'kueue.x-k8s.io/multikueue']
                  message: must be trainer.kubeflow.org/trainjob-controller or kueue.x-k8s.io/multikueue
                default: trainer.kubeflow.org/trainjob-controller
            required:
            - runtimeRef
            x-kubernetes-validations:
            - rule: 'has(self.runtimeRef) ? has(oldSelf.runtimeRef) && self.runtimeRef == oldSelf.runtimeRef : !has(oldSelf.runtimeRef)'
              message: cannot be changed
              fieldPath: .runtimeRef
            - rule: 'has(self.initializer) ? has(oldSelf.initializer) && self.initializer == oldSelf.initializer : !has(oldSelf.initializer)'
              message: cannot be changed
              fieldPath: .initializer
            - rule: 'has(self.trainer) ? has(oldSelf.trainer) && self.trainer == oldSelf.trainer : !has(oldSelf.trainer)'
              message: cannot be changed
              fieldPath: .trainer
            - rule: 'has(self.activeDeadlineSeconds) ? has(oldSelf.activeDeadlineSeconds) && self.activeDeadlineSeconds == oldSelf.activeDeadlineSeconds : !has(oldSelf.activeDeadlineSeconds)'
              message: cannot be changed
              fieldPath: .activeDeadlineSeconds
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
                maxItems: 8
              jobsStatus:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                    ready:
                      type: integer
                      format: int32
                      minimum: 0
                    succeeded:
                      type: integer
                      format: int32
                      minimum: 0
                    failed:
                      type: integer
                      format: int32
                      minimum: 0
                    active:
                      type: integer
                      format: int32
                      minimum: 0
                    suspended:
                      type: integer
                      format: int32
                      minimum: 0
                  description: How many Jobs of one replicated job are in each state.
                  required:
                  - name
                  - ready
                  - succeeded
                  - failed
                  - active
                  - suspended
                x-kubernetes-list-type: map
                maxItems: 100
                x-kubernetes-list-map-keys:
                - name
              trainerStatus:
                type: object
                properties:
                  progressPercentage:
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 100
                  estimatedRemainingSeconds:
                    type: integer
                    format: int32
                    minimum: 0
                  metrics:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 64
                        value:
                          type: string
                          minLength: 1
                          maxLength: 64
                      required:
                      - name
                      - value
                    x-kubernetes-list-type: atomic
                    maxItems: 256
                  lastUpdatedTime:
                    type: string
                    format: date-time
                description: For others to fill in.
            minProperties: 1
        description: One run of a runtime.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: State
      jsonPath: .status.conditions[-1:].type
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trainingruntimes.trainer.kubeflow.org
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: trainer.kubeflow.org
  scope: Namespaced
  names:
    kind: TrainingRuntime
    listKind: TrainingRuntimeList
    singular: trainingruntime
    plural: trainingruntimes
  versions:
  - name: v1alpha1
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
              mlPolicy:
                type: object
                properties:
                  numNodes:
                    type: integer
                    format: int32
                    description: How many pods train, unless the TrainJob says. One by default.
                  torch:
                    type: object
                    properties:
                      envInjection:
                        type: object
                        properties:
                          targets:
                            type: array
                            items:
                              type: object
                              properties:
                                jobName:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                containerNames:
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                                  x-kubernetes-list-type: set
                                  minItems: 1
                                  maxItems: 8
                              required:
                              - jobName
                              - containerNames
                            x-kubernetes-list-type: map
                            maxItems: 16
                            x-kubernetes-list-map-keys:
                            - jobName
                            description: Further containers that get the PET_ variables.
                    description: Sets the PET_ variables that torchrun reads.
                  mpi:
                    type: object
                    properties:
                      numProcPerNode:
                        type: integer
                        format: int32
                        x-kubernetes-validations:
                        - rule: self >= 1
                          message: must be at least 1
                        description: The slots of each host. If it is 1, a node with several GPUs has as many slots.
                        default: 1
                      mpiImplementation:
                        type: string
                        enum:
                        - OpenMPI
                        - ''
                        default: OpenMPI
                      sshAuthMountPath:
                        type: string
                        maxLength: 4096
                        default: /root/.ssh
                      runLauncherAsNode:
                        type: boolean
                        default: false
                        description: Whether the launcher is one of the hosts.
                    description: Provides a host file and SSH keys for mpirun.
                  jax:
                    type: object
                    description: Sets the JAX_ variables for jax.distributed.
                  xgboost:
                    type: object
                    description: Sets the DMLC_ variables for XGBoost's tracker.
                  flux:
                    type: object
                    properties:
                      numProcPerNode:
                        type: integer
                        format: int32
                        x-kubernetes-validations:
                        - rule: self >= 1
                          message: must be at least 1
                        default: 1
                    description: 'Not supported: a TrainJob that uses it is refused.'
                x-kubernetes-validations:
                - rule: '[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(p, p).size() < 2'
                  message: may have only one of torch, mpi, jax, xgboost and flux
                description: How the pods find each other.
              podGroupPolicy:
                type: object
                properties:
                  coscheduling:
                    type: object
                    properties:
                      scheduleTimeoutSeconds:
                        type: integer
                        format: int32
                        default: 60
                    description: A PodGroup of scheduling.x-k8s.io.
                  volcano:
                    type: object
                    properties:
                      networkTopology:
                        type: object
                        properties:
                          mode:
                            type: string
                            enum:
                            - hard
                            - soft
                            default: hard
                          highestTierAllowed:
                            type: integer
                            default: 1
                    description: A PodGroup of scheduling.volcano.sh.
                description: For a gang scheduler, which is installed separately.
              template:
                type: object
                properties:
                  metadata:
                    type: object
                    properties:
                      name:
                        type: string
                      namespace:
                        type: string
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        type: object
                        additionalProperties:
                          type: string
                      finalizers:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                    description: The metadata of an object that is yet to be made.
                  spec:
                    type: object
                    properties:
                      replicatedJobs:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              description: A part of the name of each Job, which is `<jobset>-<name>-<index>`.
                            template:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.batch.v1.JobTemplateSpec
                              description: Its completionMode defaults to Indexed, and its pods' restartPolicy to OnFailure.
                            groupName:
                              type: string
                              description: The Jobs of one group are numbered together in their labels.
                              default: default
                            replicas:
                              type: integer
                              format: int32
                              description: How many Jobs.
                              default: 1
                            dependsOn:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    description: A replicated job that is listed earlier.
                                  status:
                                    type: string
                                    enum:
                                    - Ready
                                    - Complete
                                    description: What all its Jobs must have reached.
                                required:
                                - name
                                - status
                              x-kubernetes-list-type: map
                              maxItems: 5
                              x-kubernetes-list-map-keys:
                              - name
                              description: What must happen before its Jobs are made.
                          description: Jobs that are made from one template.
                          required:
                          - name
                          - template
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                        description: Only where their pods go can change, and only while the JobSet is suspended.
                      network:
                        type: object
                        properties:
                          enableDNSHostnames:
                            type: boolean
                            description: Whether pods can reach each other as `<job>-<pod index>.<subdomain>`. True by default.
                          subdomain:
                            type: string
                            description: The name of the headless Service. The JobSet's own by default.
                          publishNotReadyAddresses:
                            type: boolean
                            description: Whether a pod's name resolves before it is ready. True by default.
                      successPolicy:
                        type: object
                        properties:
                          operator:
                            type: string
                            enum:
                            - All
                            - Any
                            description: Whether all the target Jobs must complete, or any one.
                          targetReplicatedJobs:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                            description: Empty means all.
                        required:
                        - operator
                        description: When the JobSet has completed. By default, when all its Jobs have.
                      failurePolicy:
                        type: object
                        properties:
                          maxRestarts:
                            type: integer
                            format: int32
                            description: How many restarts are allowed, apart from those of rules that ignore this.
                          restartStrategy:
                            type: string
                            enum:
                            - Recreate
                            - BlockingRecreate
                            - InPlaceRestart
                            description: BlockingRecreate makes no new Job until all the old ones are gone. InPlaceRestart is not supported.
                            default: Recreate
                          rules:
                            type: array
                            items:
                              type: object
                              properties:
                                action:
                                  type: string
                                  enum:
                                  - FailJobSet
                                  - RestartJobSet
                                  - RestartJobSetAndIgnoreMaxRestarts
                                  - RestartJob
                                  - RestartJobAndIgnoreMaxRestarts
                                  description: What to do.
                                name:
                                  type: string
                                  description: Shown in the status when the rule is followed. It is filled in on admission.
                                onJobFailureReasons:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                                  description: The reasons of a Job's Failed condition that match. Empty matches all.
                                onJobFailureMessagePatterns:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                                  description: RE2 expressions, of which one must be found in that condition's message. Empty matches all.
                                targetReplicatedJobs:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                                  description: Empty matches all.
                              required:
                              - action
                              - name
                            x-kubernetes-list-type: atomic
                            description: The first that matches a failed Job is followed. If none does, the JobSet is restarted.
                        description: What to do when a Job fails. Without one, the JobSet fails.
                      startupPolicy:
                        type: object
                        properties:
                          startupPolicyOrder:
                            type: string
                            enum:
                            - AnyOrder
                            - InOrder
                            description: With InOrder, each replicated job starts once the one before it is ready.
                        required:
                        - startupPolicyOrder
                      suspend:
                        type: boolean
                        description: Whether its Jobs are kept from running.
                      coordinator:
                        type: object
                        properties:
                          replicatedJob:
                            type: string
                          jobIndex:
                            type: integer
                          podIndex:
                            type: integer
                        description: The pod whose address all Jobs and pods get as a label and an annotation.
                        required:
                        - replicatedJob
                      managedBy:
                        type: string
                        description: Another controller that runs this JobSet.
                      ttlSecondsAfterFinished:
                        type: integer
                        format: int32
                        minimum: 0
                        description: How long after it has ended it is deleted.
                      volumeClaimPolicies:
                        type: array
                        items:
                          type: object
                          properties:
                            templates:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.core.v1.PersistentVolumeClaim
                              x-kubernetes-list-type: atomic
                              maxItems: 50
                              description: Each gives one claim, `<name>-<jobset>`, and a volume for every pod that mounts `<name>`.
                            retentionPolicy:
                              type: object
                              properties:
                                whenDeleted:
                                  type: string
                                  enum:
                                  - Delete
                                  - Retain
                                  description: What becomes of the claims when the JobSet is deleted.
                                  default: Delete
                        x-kubernetes-list-type: atomic
                        maxItems: 50
                        description: Claims that its pods share.
                minProperties: 1
                description: The JobSet that each TrainJob gets.
            minProperties: 1
        description: A blueprint for TrainJobs.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustertrainingruntimes.trainer.kubeflow.org
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: trainer.kubeflow.org
  scope: Cluster
  names:
    kind: ClusterTrainingRuntime
    listKind: ClusterTrainingRuntimeList
    singular: clustertrainingruntime
    plural: clustertrainingruntimes
  versions:
  - name: v1alpha1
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
              mlPolicy:
                type: object
                properties:
                  numNodes:
                    type: integer
                    format: int32
                    description: How many pods train, unless the TrainJob says. One by default.
                  torch:
                    type: object
                    properties:
                      envInjection:
                        type: object
                        properties:
                          targets:
                            type: array
                            items:
                              type: object
                              properties:
                                jobName:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                containerNames:
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                                  x-kubernetes-list-type: set
                                  minItems: 1
                                  maxItems: 8
                              required:
                              - jobName
                              - containerNames
                            x-kubernetes-list-type: map
                            maxItems: 16
                            x-kubernetes-list-map-keys:
                            - jobName
                            description: Further containers that get the PET_ variables.
                    description: Sets the PET_ variables that torchrun reads.
                  mpi:
                    type: object
                    properties:
                      numProcPerNode:
                        type: integer
                        format: int32
                        x-kubernetes-validations:
                        - rule: self >= 1
                          message: must be at least 1
                        description: The slots of each host. If it is 1, a node with several GPUs has as many slots.
                        default: 1
                      mpiImplementation:
                        type: string
                        enum:
                        - OpenMPI
                        - ''
                        default: OpenMPI
                      sshAuthMountPath:
                        type: string
                        maxLength: 4096
                        default: /root/.ssh
                      runLauncherAsNode:
                        type: boolean
                        default: false
                        description: Whether the launcher is one of the hosts.
                    description: Provides a host file and SSH keys for mpirun.
                  jax:
                    type: object
                    description: Sets the JAX_ variables for jax.distributed.
                  xgboost:
                    type: object
                    description: Sets the DMLC_ variables for XGBoost's tracker.
                  flux:
                    type: object
                    properties:
                      numProcPerNode:
                        type: integer
                        format: int32
                        x-kubernetes-validations:
                        - rule: self >= 1
                          message: must be at least 1
                        default: 1
                    description: 'Not supported: a TrainJob that uses it is refused.'
                x-kubernetes-validations:
                - rule: '[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(p, p).size() < 2'
                  message: may have only one of torch, mpi, jax, xgboost and flux
                description: How the pods find each other.
              podGroupPolicy:
                type: object
                properties:
                  coscheduling:
                    type: object
                    properties:
                      scheduleTimeoutSeconds:
                        type: integer
                        format: int32
                        default: 60
                    description: A PodGroup of scheduling.x-k8s.io.
                  volcano:
                    type: object
                    properties:
                      networkTopology:
                        type: object
                        properties:
                          mode:
                            type: string
                            enum:
                            - hard
                            - soft
                            default: hard
                          highestTierAllowed:
                            type: integer
                            default: 1
                    description: A PodGroup of scheduling.volcano.sh.
                description: For a gang scheduler, which is installed separately.
              template:
                type: object
                properties:
                  metadata:
                    type: object
                    properties:
                      name:
                        type: string
                      namespace:
                        type: string
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        type: object
                        additionalProperties:
                          type: string
                      finalizers:
                        type: array
                        items:
                          type: string
                        x-kubernetes-list-type: atomic
                    description: The metadata of an object that is yet to be made.
                  spec:
                    type: object
                    properties:
                      replicatedJobs:
                        type: array
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              description: A part of the name of each Job, which is `<jobset>-<name>-<index>`.
                            template:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              title: io.k8s.api.batch.v1.JobTemplateSpec
                              description: Its completionMode defaults to Indexed, and its pods' restartPolicy to OnFailure.
                            groupName:
                              type: string
                              description: The Jobs of one group are numbered together in their labels.
                              default: default
                            replicas:
                              type: integer
                              format: int32
                              description: How many Jobs.
                              default: 1
                            dependsOn:
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    description: A replicated job that is listed earlier.
                                  status:
                                    type: string
                                    enum:
                                    - Ready
                                    - Complete
                                    description: What all its Jobs must have reached.
                                required:
                                - name
                                - status
                              x-kubernetes-list-type: map
                              maxItems: 5
                              x-kubernetes-list-map-keys:
                              - name
                              description: What must happen before its Jobs are made.
                          description: Jobs that are made from one template.
                          required:
                          - name
                          - template
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - name
                        description: Only where their pods go can change, and only while the JobSet is suspended.
                      network:
                        type: object
                        properties:
                          enableDNSHostnames:
                            type: boolean
                            description: Whether pods can reach each other as `<job>-<pod index>.<subdomain>`. True by default.
                          subdomain:
                            type: string
                            description: The name of the headless Service. The JobSet's own by default.
                          publishNotReadyAddresses:
                            type: boolean
                            description: Whether a pod's name resolves before it is ready. True by default.
                      successPolicy:
                        type: object
                        properties:
                          operator:
                            type: string
                            enum:
                            - All
                            - Any
                            description: Whether all the target Jobs must complete, or any one.
                          targetReplicatedJobs:
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                            description: Empty means all.
                        required:
                        - operator
                        description: When the JobSet has completed. By default, when all its Jobs have.
                      failurePolicy:
                        type: object
                        properties:
                          maxRestarts:
                            type: integer
                            format: int32
                            description: How many restarts are allowed, apart from those of rules that ignore this.
                          restartStrategy:
                            type: string
                            enum:
                            - Recreate
                            - BlockingRecreate
                            - InPlaceRestart
                            description: BlockingRecreate makes no new Job until all the old ones are gone. InPlaceRestart is not supported.
                            default: Recreate
                          rules:
                            type: array
                            items:
                              type: object
                              properties:
                                action:
                                  type: string
                                  enum:
                                  - FailJobSet
                                  - RestartJobSet
                                  - RestartJobSetAndIgnoreMaxRestarts
                                  - RestartJob
                                  - RestartJobAndIgnoreMaxRestarts
                                  description: What to do.
                                name:
                                  type: string
                                  description: Shown in the status when the rule is followed. It is filled in on admission.
                                onJobFailureReasons:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                                  description: The reasons of a Job's Failed condition that match. Empty matches all.
                                onJobFailureMessagePatterns:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                                  description: RE2 expressions, of which one must be found in that condition's message. Empty matches all.
                                targetReplicatedJobs:
                                  type: array
                                  items:
                                    type: string
                                  x-kubernetes-list-type: atomic
                                  description: Empty matches all.
                              required:
                              - action
                              - name
                            x-kubernetes-list-type: atomic
                            description: The first that matches a failed Job is followed. If none does, the JobSet is restarted.
                        description: What to do when a Job fails. Without one, the JobSet fails.
                      startupPolicy:
                        type: object
                        properties:
                          startupPolicyOrder:
                            type: string
                            enum:
                            - AnyOrder
                            - InOrder
                            description: With InOrder, each replicated job starts once the one before it is ready.
                        required:
                        - startupPolicyOrder
                      suspend:
                        type: boolean
                        description: Whether its Jobs are kept from running.
                      coordinator:
                        type: object
                        properties:
                          replicatedJob:
                            type: string
                          jobIndex:
                            type: integer
                          podIndex:
                            type: integer
                        description: The pod whose address all Jobs and pods get as a label and an annotation.
                        required:
                        - replicatedJob
                      managedBy:
                        type: string
                        description: Another controller that runs this JobSet.
                      ttlSecondsAfterFinished:
                        type: integer
                        format: int32
                        minimum: 0
                        description: How long after it has ended it is deleted.
                      volumeClaimPolicies:
                        type: array
                        items:
                          type: object
                          properties:
                            templates:
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                title: io.k8s.api.core.v1.PersistentVolumeClaim
                              x-kubernetes-list-type: atomic
                              maxItems: 50
                              description: Each gives one claim, `<name>-<jobset>`, and a volume for every pod that mounts `<name>`.
                            retentionPolicy:
                              type: object
                              properties:
                                whenDeleted:
                                  type: string
                                  enum:
                                  - Delete
                                  - Retain
                                  description: What becomes of the claims when the JobSet is deleted.
                                  default: Delete
                        x-kubernetes-list-type: atomic
                        maxItems: 50
                        description: Claims that its pods share.
                minProperties: 1
                description: The JobSet that each TrainJob gets.
            minProperties: 1
        description: A blueprint for TrainJobs.
{{- end }}
