{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
{{- if eq (include "roadstead.mode" (list $ "jobset" "manage")) "manage" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobsets.jobset.x-k8s.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: jobset.x-k8s.io
  scope: Namespaced
  names:
    kind: JobSet
    listKind: JobSetList
    singular: jobset
    plural: jobsets
  versions:
  - name: v1alpha2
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
            x-kubernetes-validations:
            - rule: 'has(self.network) ? has(oldSelf.network) && self.network == oldSelf.network : !has(oldSelf.network)'
              message: cannot be changed
              fieldPath: .network
            - rule: 'has(self.successPolicy) ? has(oldSelf.successPolicy) && self.successPolicy == oldSelf.successPolicy : !has(oldSelf.successPolicy)'
              message: cannot be changed
              fieldPath: .successPolicy
            - rule: 'has(self.failurePolicy) ? has(oldSelf.failurePolicy) && self.failurePolicy == oldSelf.failurePolicy : !has(oldSelf.failurePolicy)'
              message: cannot be changed
              fieldPath: .failurePolicy
            - rule: 'has(self.startupPolicy) ? has(oldSelf.startupPolicy) && self.startupPolicy == oldSelf.startupPolicy : !has(oldSelf.startupPolicy)'
              message: cannot be changed
              fieldPath: .startupPolicy
            - rule: 'has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy : !has(oldSelf.managedBy)'
              message: cannot be changed
              fieldPath: .managedBy
            - rule: 'has(self.volumeClaimPolicies) ? has(oldSelf.volumeClaimPolicies) && self.volumeClaimPolicies == oldSelf.volumeClaimPolicies : !has(oldSelf.volumeClaimPolicies)'
              message: cannot be changed
              fieldPath: .volumeClaimPolicies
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
              restarts:
                type: integer
                format: int32
                description: How often all its Jobs have been restarted.
              restartsCountTowardsMax:
                type: integer
                format: int32
                description: How many of those restarts count against maxRestarts.
              terminalState:
                type: string
                description: Completed or Failed.
              replicatedJobsStatus:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                    ready:
                      type: integer
                      format: int32
                    succeeded:
                      type: integer
                      format: int32
                    failed:
                      type: integer
                      format: int32
                    active:
                      type: integer
                      format: int32
                    suspended:
                      type: integer
                      format: int32
                    jobRestarts:
                      type: array
                      items:
                        type: integer
                        format: int32
                      x-kubernetes-list-type: atomic
                      maxItems: 1024
                      description: How often each Job has been restarted by itself.
                    jobRestartsCountTowardsMax:
                      type: array
                      items:
                        type: integer
                        format: int32
                      x-kubernetes-list-type: atomic
                      maxItems: 1024
                      description: How many of those restarts count against maxRestarts.
                  description: How many Jobs of one replicated job are in each state.
                  required:
                  - name
                  - ready
                  - succeeded
                  - failed
                  - active
                  - suspended
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              currentInPlaceRestartAttempt:
                type: integer
                format: int32
                minimum: 0
                description: Unused.
              previousInPlaceRestartAttempt:
                type: integer
                format: int32
                minimum: 0
                description: Unused.
        description: Jobs that start, fail, restart and end together.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: TerminalState
      jsonPath: .status.terminalState
      type: string
    - name: Restarts
      jsonPath: .status.restarts
      type: string
    - name: Completed
      jsonPath: .status.conditions[?(@.type=="Completed")].status
      type: string
    - name: Suspended
      jsonPath: .spec.suspend
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
{{- end }}
