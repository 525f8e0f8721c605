{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: explanations.roadstead.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: roadstead.dev
  scope: Namespaced
  names:
    kind: Explanation
    listKind: ExplanationList
    singular: explanation
    plural: explanations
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
              job:
                type: string
                description: A job of this namespace, as in job/train.
              manifest:
                type: string
                description: Or else, as JSON, a job that has not been submitted.
              schedule:
                type: string
                description: Or else a ClusterQueue, or * for all, to learn when each of its jobs starts and ends.
            description: Which job.
          answer:
            type: object
            properties:
              cause:
                type: string
                description: One word, such as Quota, Topology, Behind, Budget, AwaitingDependency, NeverFits or Admitted.
              reason:
                type: string
                description: The cause in plain words.
              clusterQueue:
                type: string
                description: Where it waits.
              position:
                type: integer
                format: int32
                description: Its place there, from 1.
              waiting:
                type: integer
                format: int32
                description: How many wait there.
              blockedBy:
                type: array
                items:
                  type: object
                  properties:
                    job:
                      type: string
                      description: Its kind and name. Left out, with its namespace, if the caller may not read it.
                    namespace:
                      type: string
                      description: Where it is.
                    clusterQueue:
                      type: string
                      description: Where it holds quota or waits.
                    role:
                      type: string
                      description: Running, Ahead or Dependency.
                    resources:
                      type: object
                      additionalProperties:
                        type: string
                      description: What it holds or asks for.
                    estimatedEnd:
                      type: string
                      format: date-time
                      description: For one that runs, if that is known.
                x-kubernetes-list-type: atomic
                description: The first ten jobs in its way.
              blockers:
                type: integer
                format: int32
                description: How many there are in all.
              estimatedStart:
                type: string
                format: date-time
                description: If no other job arrives. Left out if it is not known.
              estimateBasis:
                type: array
                items:
                  type: string
                x-kubernetes-list-type: atomic
                description: Which of TimeLimit, ExpectedRuntime and FinishedJobs the estimate rests on.
              estimateNote:
                type: string
                description: What it rests on, or why there is none, in words.
              suggestions:
                type: array
                items:
                  type: object
                  properties:
                    change:
                      type: string
                      description: 'What to change: Pods, Resource, Queue, Priority, Toleration, NodeSelector, Topology or TimeLimit.'
                    message:
                      type: string
                      description: The change in words.
                    preempts:
                      type: integer
                      format: int32
                      description: How many jobs would be preempted for it.
                x-kubernetes-list-type: atomic
                description: Changes, each of which would start it now.
            description: Filled in by the operator.
          schedule:
            type: object
            properties:
              slots:
                type: array
                items:
                  type: object
                  properties:
                    namespace:
                      type: string
                      description: Where it is.
                    workload:
                      type: string
                      description: Its name.
                    position:
                      type: integer
                      format: int32
                      description: Its place in its ClusterQueue, from 1. Left out if it holds quota.
                    start:
                      type: string
                      format: date-time
                      description: If it waits.
                    end:
                      type: string
                      format: date-time
                      description: When it finishes, or is preempted.
                    preempted:
                      type: boolean
                      description: Which of the two.
                  description: When one Workload runs. A time that is not known is left out.
                x-kubernetes-list-type: atomic
                description: Of the Workloads that the caller may read, the 500 that end first and the 500 that are first in their queues.
              cutShort:
                type: boolean
                description: Whether the time for the question ran out, so that more starts are unknown than need be.
            description: Filled in instead, if that was asked for.
        description: Why a job waits and when it starts. Create one with --dry-run=server, and read the answer in the result.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: usagerecords.roadstead.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: roadstead.dev
  scope: Cluster
  names:
    kind: UsageRecord
    listKind: UsageRecordList
    singular: usagerecord
    plural: usagerecords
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
              clusterQueue:
                type: string
                description: Whose usage this is.
              through:
                type: string
                format: date-time
                description: All of the month before this time is counted, and nothing after it.
              days:
                type: object
                additionalProperties:
                  type: object
                  additionalProperties:
                    type: object
                    additionalProperties:
                      type: string
                description: 'By UTC date, namespace and resource: amount times seconds, as a whole number. CPU is in thousandths.'
            description: The totals.
        description: The quota that a ClusterQueue's jobs have held in one month. The operator writes it.
    additionalPrinterColumns:
    - name: ClusterQueue
      jsonPath: .spec.clusterQueue
      type: string
    - name: Through
      jsonPath: .spec.through
      type: string
