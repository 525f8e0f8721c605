{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
{{- if eq (include "roadstead.mode" (list $ "leaderworkerset" "manage")) "manage" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: leaderworkersets.leaderworkerset.x-k8s.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: leaderworkerset.x-k8s.io
  scope: Namespaced
  names:
    kind: LeaderWorkerSet
    listKind: LeaderWorkerSetList
    singular: leaderworkerset
    plural: leaderworkersets
    shortNames:
    - lws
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
              leaderWorkerTemplate:
                type: object
                properties:
                  workerTemplate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.PodTemplateSpec
                  leaderTemplate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    title: io.k8s.api.core.v1.PodTemplateSpec
                    description: Without one, the leader is made like a worker.
                  size:
                    type: integer
                    format: int32
                    description: The number of pods in a group, the leader included.
                    default: 1
                  restartPolicy:
                    type: string
                    enum:
                    - Default
                    - RecreateGroupOnPodRestart
                    - RecreateGroupAfterStart
                    - None
                    description: 'Whether one pod''s failure has the whole group made anew: always, once all its pods have started, or never.'
                    default: RecreateGroupOnPodRestart
                  subGroupPolicy:
                    type: object
                    properties:
                      subGroupPolicyType:
                        type: string
                        enum:
                        - LeaderWorker
                        - LeaderExcluded
                        description: Whether the leader is in the first subgroup, or in none.
                        default: LeaderWorker
                      subGroupSize:
                        type: integer
                        format: int32
                        description: It must divide the number of pods in a group, or of workers.
                    description: Splits each group into parts of one size, which can each have a topology domain. It cannot be changed.
                  volumeClaimTemplates:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.PersistentVolumeClaim
                    x-kubernetes-list-type: atomic
                    description: Each pod gets a claim of its own from each. They cannot be changed.
                  persistentVolumeClaimRetentionPolicy:
                    type: object
                    properties:
                      whenDeleted:
                        type: string
                        description: Retain, the default, or Delete.
                      whenScaled:
                        type: string
                        description: Retain, the default, or Delete.
                description: What each group is made of. A change to it is rolled out group by group.
                required:
                - workerTemplate
              replicas:
                type: integer
                format: int32
                minimum: 0
                maximum: 1000000
                x-kubernetes-validations:
                - rule: self <= 10000
                  message: there can be at most 10000 groups
                description: The number of groups.
                default: 1
              startupPolicy:
                type: string
                enum:
                - LeaderCreated
                - LeaderReady
                description: When a group's workers are made.
                default: LeaderCreated
              rolloutStrategy:
                type: object
                properties:
                  type:
                    type: string
                    enum:
                    - RollingUpdate
                    default: RollingUpdate
                  rollingUpdateConfiguration:
                    type: object
                    properties:
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        description: How many groups fewer than replicas may be ready during a rollout. A percentage is rounded down.
                        default: 1
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        default: 0
                        description: How many groups more than replicas there may be during a rollout. A percentage is rounded up.
                      partition:
                        type: integer
                        format: int32
                        default: 0
                        description: The groups with a lower index keep the revision that they have.
                required:
                - type
              networkConfig:
                type: object
                properties:
                  subdomainPolicy:
                    type: string
                    enum:
                    - Shared
                    - UniquePerReplica
                    description: Whether all groups are under one headless Service, or each has its own.
                required:
                - subdomainPolicy
            required:
            - leaderWorkerTemplate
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
              replicas:
                type: integer
                format: int32
                description: The number of groups, with those that a rollout has added.
              readyReplicas:
                type: integer
                format: int32
              updatedReplicas:
                type: integer
                format: int32
              observedGeneration:
                type: integer
                format: int64
              hpaPodSelector:
                type: string
                description: It selects the leaders alone.
        description: Like groups of pods, each of which is started, replaced and updated as one.
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.hpaPodSelector
    additionalPrinterColumns:
    - name: Ready
      jsonPath: .status.readyReplicas
      type: integer
    - name: Desired
      jsonPath: .spec.replicas
      type: integer
    - name: Up-to-date
      jsonPath: .status.updatedReplicas
      type: integer
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
{{- end }}
