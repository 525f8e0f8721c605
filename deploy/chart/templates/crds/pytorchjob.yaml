{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
{{- if eq (include "roadstead.mode" (list $ "pytorchjob" "manage")) "manage" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pytorchjobs.kubeflow.org
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: kubeflow.org
  scope: Namespaced
  names:
    kind: PyTorchJob
    listKind: PyTorchJobList
    singular: pytorchjob
    plural: pytorchjobs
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
              pytorchReplicaSpecs:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    replicas:
                      type: integer
                      format: int32
                      description: One by default.
                    restartPolicy:
                      type: string
                      description: OnFailure, the default; Always; Never; or ExitCode, which replaces a pod that ends with a code from 128 up.
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.core.v1.PodTemplateSpec
                      description: It needs a container named pytorch.
                description: 'By type: Master and Worker.'
              runPolicy:
                type: object
                properties:
                  cleanPodPolicy:
                    type: string
                    description: 'Which pods are deleted when the job ends: None, the default; Running; or All.'
                  ttlSecondsAfterFinished:
                    type: integer
                    format: int32
                  activeDeadlineSeconds:
                    type: integer
                    format: int64
                    description: How long it may run, from its start or its latest resumption.
                  backoffLimit:
                    type: integer
                    format: int32
                    description: How many restarts fail the job.
                  schedulingPolicy:
                    type: object
                    properties:
                      minAvailable:
                        type: integer
                        format: int32
                      queue:
                        type: string
                        x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: cannot be changed
                      minResources:
                        type: object
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      priorityClass:
                        type: string
                      scheduleTimeoutSeconds:
                        type: integer
                        format: int32
                    description: Only priorityClass is read, for the job's place in its queue.
                  suspend:
                    type: boolean
                    default: false
                    description: A suspended job has no pods.
                  managedBy:
                    type: string
              elasticPolicy:
                type: object
                properties:
                  minReplicas:
                    type: integer
                    format: int32
                  maxReplicas:
                    type: integer
                    format: int32
                  rdzvBackend:
                    type: string
                    description: c10d by default.
                  rdzvHost:
                    type: string
                    description: The first worker by default.
                  rdzvPort:
                    type: integer
                    format: int32
                  rdzvId:
                    type: string
                  rdzvConf:
                    type: array
                    items:
                      type: object
                      properties:
                        key:
                          type: string
                        value:
                          type: string
                    x-kubernetes-list-type: atomic
                  standalone:
                    type: boolean
                  nProcPerNode:
                    type: integer
                    format: int32
                    description: 'Deprecated: use spec.nprocPerNode.'
                  maxRestarts:
                    type: integer
                    format: int32
                  metrics:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      title: io.k8s.api.autoscaling.v2.MetricSpec
                    x-kubernetes-list-type: atomic
                    description: If there are any, a HorizontalPodAutoscaler sets the number of workers by them.
                description: The settings of torchrun for a job whose workers come and go.
              nprocPerNode:
                type: string
                description: A number, or auto, the default; cpu; or gpu.
            required:
            - pytorchReplicaSpecs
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
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    lastUpdateTime:
                      type: string
                      format: date-time
                    lastTransitionTime:
                      type: string
                      format: date-time
                  required:
                  - type
                  - status
                x-kubernetes-list-type: atomic
              replicaStatuses:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    active:
                      type: integer
                      format: int32
                    succeeded:
                      type: integer
                      format: int32
                    failed:
                      type: integer
                      format: int32
                    selector:
                      type: string
                    labelSelector:
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                          description: Labels that must all be present, with these values.
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                description: The label to look at.
                              operator:
                                type: string
                                description: In, NotIn, Exists or DoesNotExist.
                              values:
                                type: array
                                items:
                                  type: string
                                x-kubernetes-list-type: atomic
                                description: What In and NotIn compare the label with.
                            description: One expression of a label selector or a node selector.
                            required:
                            - key
                            - operator
                          x-kubernetes-list-type: atomic
                          description: Expressions that must all hold.
                      x-kubernetes-map-type: atomic
                      description: Unused.
                  description: How many pods of one type are in each phase.
              startTime:
                type: string
                format: date-time
              completionTime:
                type: string
                format: date-time
              lastReconcileTime:
                type: string
                format: date-time
                description: Unused.
        description: Pods that train together with torch.distributed.
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.pytorchReplicaSpecs.Worker.replicas
        statusReplicasPath: .status.replicaStatuses.Worker.active
        labelSelectorPath: .status.replicaStatuses.Worker.selector
    additionalPrinterColumns:
    - name: State
      jsonPath: .status.conditions[-1:].type
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
{{- end }}
