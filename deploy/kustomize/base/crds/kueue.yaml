# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceflavors.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ResourceFlavor
    listKind: ResourceFlavorList
    singular: resourceflavor
    plural: resourceflavors
    shortNames:
    - flavor
    - flavors
    - rf
  versions:
  - name: v1beta2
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
              nodeLabels:
                type: object
                additionalProperties:
                  type: string
                maxProperties: 8
                x-kubernetes-map-type: atomic
                description: The labels of this flavor's nodes. Pods admitted on the flavor get them as a node selector.
              nodeTaints:
                type: array
                items:
                  type: object
                  properties:
                    key:
                      type: string
                      description: The taint's name.
                    effect:
                      type: string
                      description: NoSchedule, PreferNoSchedule or NoExecute.
                    value:
                      type: string
                      description: What a toleration with the operator Equal must match.
                    timeAdded:
                      type: string
                      format: date-time
                      description: When the taint was put on.
                  description: A mark on a node that keeps away the pods that do not tolerate it.
                  required:
                  - key
                  - effect
                  x-kubernetes-validations:
                  - rule: '!has(self.effect) || self.effect in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute'']'
                    message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                    fieldPath: .effect
                x-kubernetes-list-type: atomic
                maxItems: 8
                description: The taints of this flavor's nodes. Only pods that tolerate the NoSchedule and NoExecute ones get the flavor.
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
                  x-kubernetes-validations:
                  - rule: '!has(self.effect) || self.effect in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute'']'
                    message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                    fieldPath: .effect
                  - rule: '!has(self.operator) || self.operator in [''Equal'', ''Exists'']'
                    message: operator must be Equal or Exists
                    fieldPath: .operator
                  - rule: has(self.key) || self.?operator.orValue('') == 'Exists'
                    message: operator must be Exists in a toleration without a key
                    fieldPath: .operator
                  - rule: '!has(self.value) || self.?operator.orValue('''') != ''Exists'''
                    message: value must be left out when the operator is Exists
                    fieldPath: .value
                  - rule: '!has(self.tolerationSeconds) || self.?effect.orValue('''') == ''NoExecute'''
                    message: tolerationSeconds needs the effect NoExecute
                    fieldPath: .tolerationSeconds
                x-kubernetes-list-type: atomic
                maxItems: 8
                description: Tolerations that are added to the pods admitted on this flavor.
              topologyName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The Topology by which pods are placed on this flavor's nodes.
            x-kubernetes-validations:
            - rule: '!has(self.topologyName) || (has(self.nodeLabels) && size(self.nodeLabels) > 0)'
              message: nodeLabels needs at least one label when topologyName is set
              fieldPath: .nodeLabels
            - rule: '!has(oldSelf.topologyName) || (has(self.topologyName) ? has(oldSelf.topologyName) && self.topologyName == oldSelf.topologyName : !has(oldSelf.topologyName))'
              message: topologyName cannot change once the flavor has a topology; create another flavor
              fieldPath: .topologyName
            - rule: '!has(oldSelf.topologyName) || (has(self.nodeLabels) ? has(oldSelf.nodeLabels) && self.nodeLabels == oldSelf.nodeLabels : !has(oldSelf.nodeLabels))'
              message: nodeLabels cannot change once the flavor has a topology; create another flavor
              fieldPath: .nodeLabels
            - rule: '!has(oldSelf.topologyName) || (has(self.tolerations) ? has(oldSelf.tolerations) && self.tolerations == oldSelf.tolerations : !has(oldSelf.tolerations))'
              message: tolerations cannot change once the flavor has a topology; create another flavor
              fieldPath: .tolerations
            description: Which nodes these are, and how pods get onto them.
        description: A sort of node, such as spot machines or those with one model of GPU. Quota is given per flavor.
  - name: v1beta1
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
              nodeLabels:
                type: object
                additionalProperties:
                  type: string
                maxProperties: 8
                x-kubernetes-map-type: atomic
                description: The labels of this flavor's nodes. Pods admitted on the flavor get them as a node selector.
              nodeTaints:
                type: array
                items:
                  type: object
                  properties:
                    key:
                      type: string
                      description: The taint's name.
                    effect:
                      type: string
                      description: NoSchedule, PreferNoSchedule or NoExecute.
                    value:
                      type: string
                      description: What a toleration with the operator Equal must match.
                    timeAdded:
                      type: string
                      format: date-time
                      description: When the taint was put on.
                  description: A mark on a node that keeps away the pods that do not tolerate it.
                  required:
                  - key
                  - effect
                  x-kubernetes-validations:
                  - rule: '!has(self.effect) || self.effect in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute'']'
                    message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                    fieldPath: .effect
                x-kubernetes-list-type: atomic
                maxItems: 8
                description: The taints of this flavor's nodes. Only pods that tolerate the NoSchedule and NoExecute ones get the flavor.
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
                  x-kubernetes-validations:
                  - rule: '!has(self.effect) || self.effect in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute'']'
                    message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                    fieldPath: .effect
                  - rule: '!has(self.operator) || self.operator in [''Equal'', ''Exists'']'
                    message: operator must be Equal or Exists
                    fieldPath: .operator
                  - rule: has(self.key) || self.?operator.orValue('') == 'Exists'
                    message: operator must be Exists in a toleration without a key
                    fieldPath: .operator
                  - rule: '!has(self.value) || self.?operator.orValue('''') != ''Exists'''
                    message: value must be left out when the operator is Exists
                    fieldPath: .value
                  - rule: '!has(self.tolerationSeconds) || self.?effect.orValue('''') == ''NoExecute'''
                    message: tolerationSeconds needs the effect NoExecute
                    fieldPath: .tolerationSeconds
                x-kubernetes-list-type: atomic
                maxItems: 8
                description: Tolerations that are added to the pods admitted on this flavor.
              topologyName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The Topology by which pods are placed on this flavor's nodes.
            x-kubernetes-validations:
            - rule: '!has(self.topologyName) || (has(self.nodeLabels) && size(self.nodeLabels) > 0)'
              message: nodeLabels needs at least one label when topologyName is set
              fieldPath: .nodeLabels
            - rule: '!has(oldSelf.topologyName) || (has(self.topologyName) ? has(oldSelf.topologyName) && self.topologyName == oldSelf.topologyName : !has(oldSelf.topologyName))'
              message: topologyName cannot change once the flavor has a topology; create another flavor
              fieldPath: .topologyName
            - rule: '!has(oldSelf.topologyName) || (has(self.nodeLabels) ? has(oldSelf.nodeLabels) && self.nodeLabels == oldSelf.nodeLabels : !has(oldSelf.nodeLabels))'
              message: nodeLabels cannot change once the flavor has a topology; create another flavor
              fieldPath: .nodeLabels
            - rule: '!has(oldSelf.topologyName) || (has(self.tolerations) ? has(oldSelf.tolerations) && self.tolerations == oldSelf.tolerations : !has(oldSelf.tolerations))'
              message: tolerations cannot change once the flavor has a topology; create another flavor
              fieldPath: .tolerations
            description: Which nodes these are, and how pods get onto them.
        description: A sort of node, such as spot machines or those with one model of GPU. Quota is given per flavor.
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cohorts.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Cohort
    listKind: CohortList
    singular: cohort
    plural: cohorts
    shortNames:
    - co
  versions:
  - name: v1beta2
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
              parentName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The cohort above this one. Absent makes this one a root. Nothing is admitted in a tree that has a cycle.
              resourceGroups:
                type: array
                items:
                  type: object
                  properties:
                    coveredResources:
                      type: array
                      items:
                        type: string
                      x-kubernetes-list-type: atomic
                      minItems: 1
                      maxItems: 64
                      description: The resources of this group. A resource belongs to one group only.
                    flavors:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: The ResourceFlavor.
                          resources:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  description: The resource, such as cpu or nvidia.com/gpu.
                                nominalQuota:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The amount that is its own.
                                borrowingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most that it may use beyond its own amount. Absent means no limit. Needs a cohort to borrow from.
                                lendingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most of its own amount that others may use. Absent means all of it. Needs a cohort to lend to.
                              description: The quota for one resource of one flavor.
                              required:
                              - name
                              - nominalQuota
                            x-kubernetes-list-type: map
                            minItems: 1
                            maxItems: 64
                            x-kubernetes-list-map-keys:
                            - name
                            description: One entry for each of the group's coveredResources, in the same order.
                        description: The quota on one flavor.
                        required:
                        - name
                        - resources
                      x-kubernetes-list-type: map
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The flavors that offer them, in the order in which they are tried. A flavor belongs to one group only.
                  description: Resources that a pod takes from one and the same flavor.
                  required:
                  - coveredResources
                  - flavors
                  x-kubernetes-validations:
                  - rule: self.flavors.all(flavor, size(flavor.resources) == size(self.coveredResources))
                    message: each of the flavors must list exactly the resources in coveredResources
                    fieldPath: .flavors
                x-kubernetes-list-type: atomic
                maxItems: 16
                description: Quota that its members share on top of their own, and the limits on what they borrow and lend together.
              fairSharing:
                type: object
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    description: 'Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last.'
                    default: 1
                description: This cohort's claim on its parent's idle quota under fair sharing.
            description: Its place in the tree, and its own quota.
          status:
            type: object
            properties:
              fairSharing:
                type: object
                properties:
                  weightedShare:
                    type: integer
                    format: int64
                    description: The largest part that it borrows of any resource, in thousandths, divided by its weight.
                required:
                - weightedShare
                description: Where the cohort stands under fair sharing.
            description: What it borrows.
        description: ClusterQueues, and other cohorts, that lend each other idle quota.
    subresources:
      status: {}
  - name: v1beta1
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
              parentName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The cohort above this one. Absent makes this one a root. Nothing is admitted in a tree that has a cycle.
              resourceGroups:
                type: array
                items:
                  type: object
                  properties:
                    coveredResources:
                      type: array
                      items:
                        type: string
                      minItems: 1
                      maxItems: 64
                      description: The resources of this group. A resource belongs to one group only.
                    flavors:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: The ResourceFlavor.
                          resources:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  description: The resource, such as cpu or nvidia.com/gpu.
                                nominalQuota:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The amount that is its own.
                                borrowingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most that it may use beyond its own amount. Absent means no limit. Needs a cohort to borrow from.
                                lendingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most of its own amount that others may use. Absent means all of it. Needs a cohort to lend to.
                              description: The quota for one resource of one flavor.
                              required:
                              - name
                              - nominalQuota
                            x-kubernetes-list-type: map
                            minItems: 1
                            maxItems: 64
                            x-kubernetes-list-map-keys:
                            - name
                            description: One entry for each of the group's coveredResources, in the same order.
                        description: The quota on one flavor.
                        required:
                        - name
                        - resources
                      x-kubernetes-list-type: map
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The flavors that offer them, in the order in which they are tried. A flavor belongs to one group only.
                  description: Resources that a pod takes from one and the same flavor.
                  required:
                  - coveredResources
                  - flavors
                  x-kubernetes-validations:
                  - rule: self.flavors.all(flavor, size(flavor.resources) == size(self.coveredResources))
                    message: each of the flavors must list exactly the resources in coveredResources
                    fieldPath: .flavors
                x-kubernetes-list-type: atomic
                maxItems: 16
                description: Quota that its members share on top of their own, and the limits on what they borrow and lend together.
              fairSharing:
                type: object
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    description: 'Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last.'
                    default: 1
                description: This cohort's claim on its parent's idle quota under fair sharing.
            description: Its place in the tree, and its own quota.
          status:
            type: object
            properties:
              fairSharing:
                type: object
                properties:
                  weightedShare:
                    type: integer
                    format: int64
                    description: The largest part that it borrows of any resource, in thousandths, divided by its weight.
                  admissionFairSharingStatus:
                    type: object
                    properties:
                      consumedResources:
                        type: object
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        description: Past usage by resource, in which older usage counts for less.
                      lastUpdate:
                        type: string
                        format: date-time
                        description: When that was last sampled.
                    required:
                    - consumedResources
                    - lastUpdate
                    description: Never set. LocalQueues report their past usage.
                required:
                - weightedShare
                description: Where the cohort stands under fair sharing.
            description: What it borrows.
        description: ClusterQueues, and other cohorts, that lend each other idle quota.
    subresources:
      status: {}
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterqueues.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ClusterQueue
    listKind: ClusterQueueList
    singular: clusterqueue
    plural: clusterqueues
    shortNames:
    - cq
  versions:
  - name: v1beta2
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
              resourceGroups:
                type: array
                items:
                  type: object
                  properties:
                    coveredResources:
                      type: array
                      items:
                        type: string
                      x-kubernetes-list-type: atomic
                      minItems: 1
                      maxItems: 64
                      description: The resources of this group. A resource belongs to one group only.
                    flavors:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: The ResourceFlavor.
                          resources:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  description: The resource, such as cpu or nvidia.com/gpu.
                                nominalQuota:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The amount that is its own.
                                borrowingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most that it may use beyond its own amount. Absent means no limit. Needs a cohort to borrow from.
                                lendingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most of its own amount that others may use. Absent means all of it. Needs a cohort to lend to.
                              description: The quota for one resource of one flavor.
                              required:
                              - name
                              - nominalQuota
                            x-kubernetes-list-type: map
                            minItems: 1
                            maxItems: 64
                            x-kubernetes-list-map-keys:
                            - name
                            description: One entry for each of the group's coveredResources, in the same order.
                        description: The quota on one flavor.
                        required:
                        - name
                        - resources
                      x-kubernetes-list-type: map
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The flavors that offer them, in the order in which they are tried. A flavor belongs to one group only.
                  description: Resources that a pod takes from one and the same flavor.
                  required:
                  - coveredResources
                  - flavors
                  x-kubernetes-validations:
                  - rule: self.flavors.all(flavor, size(flavor.resources) == size(self.coveredResources))
                    message: each of the flavors must list exactly the resources in coveredResources
                    fieldPath: .flavors
                x-kubernetes-list-type: atomic
                maxItems: 16
                description: The quota, by resource and flavor.
              cohortName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The cohort whose members lend each other idle quota. It needs no Cohort object.
              queueingStrategy:
                type: string
                enum:
                - StrictFIFO
                - BestEffortFIFO
                description: Whether a Workload that does not fit holds up those behind it (StrictFIFO) or lets them pass.
                default: BestEffortFIFO
              namespaceSelector:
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
                description: The namespaces that may use this queue. Absent means none, and {} means all.
              flavorFungibility:
                type: object
                properties:
                  whenCanBorrow:
                    type: string
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    description: Whether to settle for a flavor on which the Workload fits by borrowing, or to look at the next.
                    default: MayStopSearch
                  whenCanPreempt:
                    type: string
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    description: Whether to settle for a flavor on which the Workload fits by preempting, or to look at the next.
                    default: TryNextFlavor
                  preference:
                    type: string
                    enum:
                    - BorrowingOverPreemption
                    - PreemptionOverBorrowing
                    description: Which wins when every flavor needs one or the other. Absent means borrowing.
                x-kubernetes-validations:
                - rule: '!has(self.preference) || [self.whenCanBorrow, self.whenCanPreempt] == [''TryNextFlavor'', ''TryNextFlavor'']'
                  message: preference needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor
                  fieldPath: .preference
                default: {}
                description: When the search for a flavor stops.
              preemption:
                type: object
                properties:
                  reclaimWithinCohort:
                    type: string
                    enum:
                    - Never
                    - LowerPriority
                    - Any
                    description: Which borrowers in other queues are preempted when this queue needs its own quota back.
                    default: Never
                  borrowWithinCohort:
                    type: object
                    properties:
                      policy:
                        type: string
                        enum:
                        - Never
                        - LowerPriority
                        description: Which borrowers in other queues a Workload may preempt although it has to borrow too.
                        default: Never
                      maxPriorityThreshold:
                        type: integer
                        format: int32
                        description: The highest priority that may be preempted in this way.
                    default: {}
                    description: Preemption in order to borrow. Has no effect under fair sharing.
                  withinClusterQueue:
                    type: string
                    enum:
                    - Never
                    - LowerPriority
                    - LowerOrNewerEqualPriority
                    description: Which of this queue's own Workloads give way to one that waits.
                    default: Never
                x-kubernetes-validations:
                - rule: '!has(self.borrowWithinCohort) || self.borrowWithinCohort.policy == ''Never'' || self.reclaimWithinCohort != ''Never'''
                  message: borrowWithinCohort needs reclaimWithinCohort to be LowerPriority or Any
                  fieldPath: .borrowWithinCohort
                default: {}
                description: Which admitted Workloads are evicted to make room for one that waits in this queue.
              admissionChecksStrategy:
                type: object
                properties:
                  admissionChecks:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 316
                          description: The AdmissionCheck.
                        onFlavors:
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          x-kubernetes-list-type: set
                          maxItems: 64
                          description: It applies to Workloads that get one of these flavors. Empty means to all.
                      description: An admission check, and where it applies.
                      required:
                      - name
                    x-kubernetes-list-type: map
                    minItems: 1
                    maxItems: 64
                    x-kubernetes-list-map-keys:
                    - name
                    description: The checks, all of which must pass.
                required:
                - admissionChecks
                description: Checks that a Workload must pass between getting quota and starting.
              stopPolicy:
                type: string
                enum:
                - None
                - Hold
                - HoldAndDrain
                description: Hold admits nothing new. HoldAndDrain also evicts what is admitted.
                default: None
              fairSharing:
                type: object
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    description: 'Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last.'
                    default: 1
                description: This queue's claim on the cohort's idle quota under fair sharing.
              admissionScope:
                type: object
                properties:
                  admissionMode:
                    type: string
                    enum:
                    - UsageBasedAdmissionFairSharing
                    - NoAdmissionFairSharing
                    description: Whether Workloads from the LocalQueues that have lately used least go first.
                required:
                - admissionMode
                description: Fairness between the LocalQueues that feed this queue.
              concurrentAdmissionPolicy:
                type: object
                properties:
                  migration:
                    type: object
                    properties:
                      mode:
                        type: string
                        enum:
                        - TryPreferredFlavors
                        - RetainFirstAdmission
                        maxLength: 253
                        description: Whether an admitted Workload moves when an earlier flavor gets room, or stays where it is.
                      constraints:
                        type: object
                        properties:
                          lastAcceptableFlavorName:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: No flavor listed after this one is worth moving to.
                        description: Limits on where it moves.
                    required:
                    - mode
                    description: What happens after the first admission.
                required:
                - migration
                description: 'Trying several flavors at once. An alpha feature of Kueue: stored, but without effect.'
            x-kubernetes-validations:
            - rule: has(self.cohortName) || !has(self.resourceGroups) || !self.resourceGroups.exists(group, group.flavors.exists(flavor, flavor.resources.exists(quota, has(quota.borrowingLimit))))
              message: a borrowingLimit needs a cohort to borrow from; set cohortName or remove the limit
              fieldPath: .resourceGroups
            description: The quota and the rules.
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
                maxItems: 16
                description: Active says whether the queue can admit, and why not.
              flavorsReservation:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken, including what is borrowed.
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The part of the total that is beyond the nominal quota.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that Workloads hold, admitted or not.
              flavorsUsage:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken, including what is borrowed.
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The part of the total that is beyond the nominal quota.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that admitted Workloads hold.
              pendingWorkloads:
                type: integer
                format: int32
                description: How many Workloads wait for quota.
              reservingWorkloads:
                type: integer
                format: int32
                description: How many Workloads hold quota.
              admittedWorkloads:
                type: integer
                format: int32
                description: How many Workloads are admitted and not finished.
              fairSharing:
                type: object
                properties:
                  weightedShare:
                    type: integer
                    format: int64
                    description: The largest part that it borrows of any resource, in thousandths, divided by its weight.
                required:
                - weightedShare
                description: Where the queue stands under fair sharing.
            description: What waits here, and what is in use.
        description: A pool of quota, and the rules by which Workloads get it and give it up.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Cohort
      jsonPath: .spec.cohortName
      type: string
    - name: Strategy
      jsonPath: .spec.queueingStrategy
      type: string
      priority: 1
    - name: Pending Workloads
      jsonPath: .status.pendingWorkloads
      type: integer
    - name: Admitted Workloads
      jsonPath: .status.admittedWorkloads
      type: integer
      priority: 1
  - name: v1beta1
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
              resourceGroups:
                type: array
                items:
                  type: object
                  properties:
                    coveredResources:
                      type: array
                      items:
                        type: string
                      minItems: 1
                      maxItems: 64
                      description: The resources of this group. A resource belongs to one group only.
                    flavors:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: The ResourceFlavor.
                          resources:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  description: The resource, such as cpu or nvidia.com/gpu.
                                nominalQuota:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The amount that is its own.
                                borrowingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most that it may use beyond its own amount. Absent means no limit. Needs a cohort to borrow from.
                                lendingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  description: The most of its own amount that others may use. Absent means all of it. Needs a cohort to lend to.
                              description: The quota for one resource of one flavor.
                              required:
                              - name
                              - nominalQuota
                            x-kubernetes-list-type: map
                            minItems: 1
                            maxItems: 64
                            x-kubernetes-list-map-keys:
                            - name
                            description: One entry for each of the group's coveredResources, in the same order.
                        description: The quota on one flavor.
                        required:
                        - name
                        - resources
                      x-kubernetes-list-type: map
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The flavors that offer them, in the order in which they are tried. A flavor belongs to one group only.
                  description: Resources that a pod takes from one and the same flavor.
                  required:
                  - coveredResources
                  - flavors
                  x-kubernetes-validations:
                  - rule: self.flavors.all(flavor, size(flavor.resources) == size(self.coveredResources))
                    message: each of the flavors must list exactly the resources in coveredResources
                    fieldPath: .flavors
                x-kubernetes-list-type: atomic
                maxItems: 16
                description: The quota, by resource and flavor.
              queueingStrategy:
                type: string
                enum:
                - StrictFIFO
                - BestEffortFIFO
                description: Whether a Workload that does not fit holds up those behind it (StrictFIFO) or lets them pass.
                default: BestEffortFIFO
              namespaceSelector:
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
                description: The namespaces that may use this queue. Absent means none, and {} means all.
              flavorFungibility:
                type: object
                properties:
                  whenCanBorrow:
                    type: string
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    - Borrow
                    description: Whether to settle for a flavor on which the Workload fits by borrowing, or to look at the next.
                    default: MayStopSearch
                  whenCanPreempt:
                    type: string
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    - Preempt
                    description: Whether to settle for a flavor on which the Workload fits by preempting, or to look at the next.
                    default: TryNextFlavor
                  preference:
                    type: string
                    enum:
                    - BorrowingOverPreemption
                    - PreemptionOverBorrowing
                    description: Which wins when every flavor needs one or the other. Absent means borrowing.
                x-kubernetes-validations:
                - rule: '!has(self.preference) || [self.whenCanBorrow, self.whenCanPreempt] == [''TryNextFlavor'', ''TryNextFlavor'']'
                  message: preference needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor
                  fieldPath: .preference
                default: {}
                description: When the search for a flavor stops.
              preemption:
                type: object
                properties:
                  reclaimWithinCohort:
                    type: string
                    enum:
                    - Never
                    - LowerPriority
                    - Any
                    description: Which borrowers in other queues are preempted when this queue needs its own quota back.
                    default: Never
                  borrowWithinCohort:
                    type: object
                    properties:
                      policy:
                        type: string
                        enum:
                        - Never
                        - LowerPriority
                        description: Which borrowers in other queues a Workload may preempt although it has to borrow too.
                        default: Never
                      maxPriorityThreshold:
                        type: integer
                        format: int32
                        description: The highest priority that may be preempted in this way.
                    default: {}
                    description: Preemption in order to borrow. Has no effect under fair sharing.
                  withinClusterQueue:
                    type: string
                    enum:
                    - Never
                    - LowerPriority
                    - LowerOrNewerEqualPriority
                    description: Which of this queue's own Workloads give way to one that waits.
                    default: Never
                x-kubernetes-validations:
                - rule: '!has(self.borrowWithinCohort) || self.borrowWithinCohort.policy == ''Never'' || self.reclaimWithinCohort != ''Never'''
                  message: borrowWithinCohort needs reclaimWithinCohort to be LowerPriority or Any
                  fieldPath: .borrowWithinCohort
                default: {}
                description: Which admitted Workloads are evicted to make room for one that waits in this queue.
              admissionChecksStrategy:
                type: object
                properties:
                  admissionChecks:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 316
                          description: The AdmissionCheck.
                        onFlavors:
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          description: It applies to Workloads that get one of these flavors. Empty means to all.
                      description: An admission check, and where it applies.
                      required:
                      - name
                    description: The checks, all of which must pass.
                description: Checks that a Workload must pass between getting quota and starting.
              stopPolicy:
                type: string
                enum:
                - None
                - Hold
                - HoldAndDrain
                description: Hold admits nothing new. HoldAndDrain also evicts what is admitted.
                default: None
              fairSharing:
                type: object
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    description: 'Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last.'
                    default: 1
                description: This queue's claim on the cohort's idle quota under fair sharing.
              admissionScope:
                type: object
                properties:
                  admissionMode:
                    type: string
                    description: Whether Workloads from the LocalQueues that have lately used least go first.
                required:
                - admissionMode
                description: Fairness between the LocalQueues that feed this queue.
              admissionChecks:
                type: array
                items:
                  type: string
                  maxLength: 316
                description: Checks that apply on every flavor. If there are any, they replace admissionChecksStrategy.
              cohort:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The cohort whose members lend each other idle quota. It needs no Cohort object.
            x-kubernetes-validations:
            - rule: has(self.cohort) || !has(self.resourceGroups) || !self.resourceGroups.exists(group, group.flavors.exists(flavor, flavor.resources.exists(quota, has(quota.borrowingLimit))))
              message: a borrowingLimit needs a cohort to borrow from; set cohort or remove the limit
              fieldPath: .resourceGroups
            description: The quota and the rules.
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
                description: Active says whether the queue can admit, and why not.
              flavorsReservation:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken, including what is borrowed.
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The part of the total that is beyond the nominal quota.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that Workloads hold, admitted or not.
              flavorsUsage:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken, including what is borrowed.
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The part of the total that is beyond the nominal quota.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that admitted Workloads hold.
              pendingWorkloads:
                type: integer
                format: int32
                description: How many Workloads wait for quota.
              reservingWorkloads:
                type: integer
                format: int32
                description: How many Workloads hold quota.
              admittedWorkloads:
                type: integer
                format: int32
                description: How many Workloads are admitted and not finished.
              fairSharing:
                type: object
                properties:
                  weightedShare:
                    type: integer
                    format: int64
                    description: The largest part that it borrows of any resource, in thousandths, divided by its weight.
                  admissionFairSharingStatus:
                    type: object
                    properties:
                      consumedResources:
                        type: object
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        description: Past usage by resource, in which older usage counts for less.
                      lastUpdate:
                        type: string
                        format: date-time
                        description: When that was last sampled.
                    required:
                    - consumedResources
                    - lastUpdate
                    description: Never set. LocalQueues report their past usage.
                required:
                - weightedShare
                description: Where the queue stands under fair sharing.
              pendingWorkloadsStatus:
                type: object
                properties:
                  lastChangeTime:
                    type: string
                    format: date-time
                    description: When the list last changed.
                  clusterQueuePendingWorkload:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          description: The Workload.
                        namespace:
                          type: string
                          description: Its namespace.
                      required:
                      - name
                      - namespace
                    x-kubernetes-list-type: atomic
                    description: The Workloads, in order.
                required:
                - lastChangeTime
                description: Never set. The visibility API lists the Workloads that wait.
            description: What waits here, and what is in use.
        description: A pool of quota, and the rules by which Workloads get it and give it up.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Cohort
      jsonPath: .spec.cohort
      type: string
    - name: Strategy
      jsonPath: .spec.queueingStrategy
      type: string
      priority: 1
    - name: Pending Workloads
      jsonPath: .status.pendingWorkloads
      type: integer
    - name: Admitted Workloads
      jsonPath: .status.admittedWorkloads
      type: integer
      priority: 1
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: roadstead
          namespace: kueue-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: localqueues.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: LocalQueue
    listKind: LocalQueueList
    singular: localqueue
    plural: localqueues
    shortNames:
    - queue
    - queues
    - lq
  versions:
  - name: v1beta2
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
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: clusterQueue cannot change; create another LocalQueue
                description: The ClusterQueue whose quota this queue's Workloads use. It cannot change.
              stopPolicy:
                type: string
                enum:
                - None
                - Hold
                - HoldAndDrain
                description: Hold admits nothing new. HoldAndDrain also evicts what is admitted.
                default: None
              fairSharing:
                type: object
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    description: 'Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last.'
                    default: 1
                description: This queue's claim beside the ClusterQueue's other LocalQueues, under admission fair sharing.
            description: Where the queue leads, and whether it is open.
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
                maxItems: 16
                description: Active says whether the queue's Workloads can be admitted, and why not.
              pendingWorkloads:
                type: integer
                format: int32
                description: How many Workloads wait for quota.
              reservingWorkloads:
                type: integer
                format: int32
                description: How many Workloads hold quota.
              admittedWorkloads:
                type: integer
                format: int32
                description: How many Workloads are admitted and not finished.
              flavorsReservation:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that this queue's Workloads hold, admitted or not.
              flavorsUsage:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that this queue's admitted Workloads hold.
              fairSharing:
                type: object
                properties:
                  weightedShare:
                    type: integer
                    format: int64
                    description: The queue's share, divided by its weight.
                  admissionFairSharingStatus:
                    type: object
                    properties:
                      consumedResources:
                        type: object
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        description: Past usage by resource, in which older usage counts for less.
                      lastUpdate:
                        type: string
                        format: date-time
                        description: When that was last sampled.
                    required:
                    - consumedResources
                    - lastUpdate
                    description: The usage by which admission fair sharing orders this queue.
                required:
                - weightedShare
                description: Where the queue stands under admission fair sharing.
            description: What waits here, and what is in use.
        description: A namespace's way into a ClusterQueue. Jobs name it in the label kueue.x-k8s.io/queue-name.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: ClusterQueue
      jsonPath: .spec.clusterQueue
      type: string
    - name: Pending Workloads
      jsonPath: .status.pendingWorkloads
      type: integer
    - name: Admitted Workloads
      jsonPath: .status.admittedWorkloads
      type: integer
  - name: v1beta1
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
              clusterQueue:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: clusterQueue cannot change; create another LocalQueue
                description: The ClusterQueue whose quota this queue's Workloads use. It cannot change.
              stopPolicy:
                type: string
                enum:
                - None
                - Hold
                - HoldAndDrain
                description: Hold admits nothing new. HoldAndDrain also evicts what is admitted.
                default: None
              fairSharing:
                type: object
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    description: 'Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last.'
                    default: 1
                description: This queue's claim beside the ClusterQueue's other LocalQueues, under admission fair sharing.
            description: Where the queue leads, and whether it is open.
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
                description: Active says whether the queue's Workloads can be admitted, and why not.
              pendingWorkloads:
                type: integer
                format: int32
                description: How many Workloads wait for quota.
              reservingWorkloads:
                type: integer
                format: int32
                description: How many Workloads hold quota.
              admittedWorkloads:
                type: integer
                format: int32
                description: How many Workloads are admitted and not finished.
              flavorsReservation:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that this queue's Workloads hold, admitted or not.
              fairSharing:
                type: object
                properties:
                  weightedShare:
                    type: integer
                    format: int64
                    description: The queue's share, divided by its weight.
                  admissionFairSharingStatus:
                    type: object
                    properties:
                      consumedResources:
                        type: object
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        description: Past usage by resource, in which older usage counts for less.
                      lastUpdate:
                        type: string
                        format: date-time
                        description: When that was last sampled.
                    required:
                    - consumedResources
                    - lastUpdate
                    description: The usage by which admission fair sharing orders this queue.
                required:
                - weightedShare
                description: Where the queue stands under admission fair sharing.
              flavors:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: string
                      x-kubernetes-list-type: set
                      maxItems: 64
                      description: The resources that have quota on it.
                    nodeLabels:
                      type: object
                      additionalProperties:
                        type: string
                      maxProperties: 8
                      x-kubernetes-map-type: atomic
                      description: Never set. See the ResourceFlavor.
                    nodeTaints:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The taint's name.
                          effect:
                            type: string
                            description: NoSchedule, PreferNoSchedule or NoExecute.
                          value:
                            type: string
                            description: What a toleration with the operator Equal must match.
                          timeAdded:
                            type: string
                            format: date-time
                            description: When the taint was put on.
                        description: A mark on a node that keeps away the pods that do not tolerate it.
                        required:
                        - key
                        - effect
                      x-kubernetes-list-type: atomic
                      maxItems: 8
                      description: Never set. See the ResourceFlavor.
                    topology:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          description: The Topology.
                        levels:
                          type: array
                          items:
                            type: string
                          x-kubernetes-list-type: atomic
                          minItems: 1
                          maxItems: 16
                          description: Its levels.
                      required:
                      - name
                      - levels
                      description: Never set. See the ResourceFlavor.
                  required:
                  - name
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The flavors that this queue's Workloads can get.
              flavorUsage:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The ResourceFlavor.
                    resources:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The resource.
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            description: The amount taken.
                        description: How much of one resource is taken.
                        required:
                        - name
                      x-kubernetes-list-type: map
                      maxItems: 64
                      x-kubernetes-list-map-keys:
                      - name
                      description: The amounts, by resource.
                  description: How much of one flavor is taken.
                  required:
                  - name
                  - resources
                x-kubernetes-list-type: map
                maxItems: 64
                x-kubernetes-list-map-keys:
                - name
                description: The quota that this queue's admitted Workloads hold.
            description: What waits here, and what is in use.
        description: A namespace's way into a ClusterQueue. Jobs name it in the label kueue.x-k8s.io/queue-name.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: ClusterQueue
      jsonPath: .spec.clusterQueue
      type: string
    - name: Pending Workloads
      jsonPath: .status.pendingWorkloads
      type: integer
    - name: Admitted Workloads
      jsonPath: .status.admittedWorkloads
      type: integer
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: roadstead
          namespace: kueue-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadpriorityclasses.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: WorkloadPriorityClass
    listKind: WorkloadPriorityClassList
    singular: workloadpriorityclass
    plural: workloadpriorityclasses
    shortNames:
    - wpc
  versions:
  - name: v1beta2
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
          value:
            type: integer
            format: int32
            description: The priority; higher goes first. A change reaches the Workloads that already use the class.
          description:
            type: string
            maxLength: 2048
            description: When to use this class, for people to read.
        description: A priority for queueing and preemption only. Jobs name it in the label kueue.x-k8s.io/priority-class.
        required:
        - value
    additionalPrinterColumns:
    - name: Value
      jsonPath: .value
      type: integer
  - name: v1beta1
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
          value:
            type: integer
            format: int32
            description: The priority; higher goes first. A change reaches the Workloads that already use the class.
          description:
            type: string
            description: When to use this class, for people to read.
        description: A priority for queueing and preemption only. Jobs name it in the label kueue.x-k8s.io/priority-class.
        required:
        - value
    additionalPrinterColumns:
    - name: Value
      jsonPath: .value
      type: integer
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: admissionchecks.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: AdmissionCheck
    listKind: AdmissionCheckList
    singular: admissioncheck
    plural: admissionchecks
    shortNames:
    - ac
  versions:
  - name: v1beta2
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
              controllerName:
                type: string
                minLength: 1
                maxLength: 253
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: controllerName cannot change; create another AdmissionCheck
                description: Who gives the verdicts, such as kueue.x-k8s.io/provisioning-request. It cannot change.
              parameters:
                type: object
                properties:
                  apiGroup:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    minLength: 1
                    description: The object's API group.
                  kind:
                    type: string
                    minLength: 1
                    maxLength: 63
                    pattern: ^(?i)[a-z]([-a-z0-9]*[a-z0-9])?$
                    description: The object's kind.
                  name:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    minLength: 1
                    description: The object's name.
                required:
                - apiGroup
                - kind
                - name
                description: An object that holds the controller's settings for this check.
            required:
            - controllerName
            description: Who checks, and how.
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
                maxItems: 16
                description: The check's controller sets Active. Until it holds, the ClusterQueues that name the check admit nothing.
            description: Whether the check is in working order.
        description: A condition that Workloads must meet between getting quota and starting. A ClusterQueue names it.
    subresources:
      status: {}
  - name: v1beta1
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
              controllerName:
                type: string
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: controllerName cannot change; create another AdmissionCheck
                description: Who gives the verdicts, such as kueue.x-k8s.io/provisioning-request. It cannot change.
              parameters:
                type: object
                properties:
                  apiGroup:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    description: The object's API group.
                  kind:
                    type: string
                    maxLength: 63
                    pattern: ^(?i)[a-z]([-a-z0-9]*[a-z0-9])?$
                    description: The object's kind.
                  name:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    description: The object's name.
                required:
                - apiGroup
                - kind
                - name
                description: An object that holds the controller's settings for this check.
              retryDelayMinutes:
                type: integer
                format: int64
                description: Has no effect. The check's controller says how long to wait.
                default: 15
            required:
            - controllerName
            description: Who checks, and how.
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
                description: The check's controller sets Active. Until it holds, the ClusterQueues that name the check admit nothing.
            description: Whether the check is in working order.
        description: A condition that Workloads must meet between getting quota and starting. A ClusterQueue names it.
    subresources:
      status: {}
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: roadstead
          namespace: kueue-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: provisioningrequestconfigs.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ProvisioningRequestConfig
    listKind: ProvisioningRequestConfigList
    singular: provisioningrequestconfig
    plural: provisioningrequestconfigs
    shortNames:
    - prc
  versions:
  - name: v1beta2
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
              provisioningClassName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                minLength: 1
                description: The autoscaler's way of providing the nodes.
              parameters:
                type: object
                additionalProperties:
                  type: string
                  maxLength: 255
                maxProperties: 100
                description: Settings for that class.
              managedResources:
                type: array
                items:
                  type: string
                x-kubernetes-list-type: set
                maxItems: 100
                description: Nodes are requested only for the pod sets that need one of these resources. Empty means for all.
              retryStrategy:
                type: object
                properties:
                  backoffLimitCount:
                    type: integer
                    format: int32
                    description: How many times a failed request is made again before the Workload is deactivated.
                    default: 3
                  backoffBaseSeconds:
                    type: integer
                    format: int32
                    description: The wait before the first retry. It doubles with each one.
                    default: 60
                  backoffMaxSeconds:
                    type: integer
                    format: int32
                    description: The longest wait.
                    default: 1800
                default:
                  backoffBaseSeconds: 60
                  backoffLimitCount: 3
                  backoffMaxSeconds: 1800
                description: What follows a failed request.
              podSetUpdates:
                type: object
                properties:
                  nodeSelector:
                    type: array
                    items:
                      type: object
                      properties:
                        key:
                          type: string
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          minLength: 1
                          maxLength: 317
                          description: The node label to select by.
                        valueFromProvisioningClassDetail:
                          type: string
                          minLength: 1
                          maxLength: 32768
                          description: The key, in the request's status.provisioningClassDetails, that holds the label's value.
                      required:
                      - key
                      - valueFromProvisioningClassDetail
                    x-kubernetes-list-type: map
                    maxItems: 8
                    x-kubernetes-list-map-keys:
                    - key
                    description: Entries to add to the pods' node selector.
                description: What to add to the pods, so that they land on the nodes that were provided.
              podSetMergePolicy:
                type: string
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                description: 'Which pod sets are asked for as one: those with equal templates, or those that ask the same of their nodes.'
            required:
            - provisioningClassName
            description: What to ask the autoscaler for.
        description: The parameters of an AdmissionCheck whose controller is kueue.x-k8s.io/provisioning-request.
  - name: v1beta1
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
              provisioningClassName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The autoscaler's way of providing the nodes.
              parameters:
                type: object
                additionalProperties:
                  type: string
                  maxLength: 255
                maxProperties: 100
                description: Settings for that class.
              managedResources:
                type: array
                items:
                  type: string
                x-kubernetes-list-type: set
                maxItems: 100
                description: Nodes are requested only for the pod sets that need one of these resources. Empty means for all.
              retryStrategy:
                type: object
                properties:
                  backoffLimitCount:
                    type: integer
                    format: int32
                    description: How many times a failed request is made again before the Workload is deactivated.
                    default: 3
                  backoffBaseSeconds:
                    type: integer
                    format: int32
                    description: The wait before the first retry. It doubles with each one.
                    default: 60
                  backoffMaxSeconds:
                    type: integer
                    format: int32
                    description: The longest wait.
                    default: 1800
                default:
                  backoffBaseSeconds: 60
                  backoffLimitCount: 3
                  backoffMaxSeconds: 1800
                description: What follows a failed request.
              podSetUpdates:
                type: object
                properties:
                  nodeSelector:
                    type: array
                    items:
                      type: object
                      properties:
                        key:
                          type: string
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          minLength: 1
                          maxLength: 317
                          description: The node label to select by.
                        valueFromProvisioningClassDetail:
                          type: string
                          minLength: 1
                          maxLength: 32768
                          description: The key, in the request's status.provisioningClassDetails, that holds the label's value.
                      required:
                      - key
                      - valueFromProvisioningClassDetail
                    maxItems: 8
                    description: Entries to add to the pods' node selector.
                description: What to add to the pods, so that they land on the nodes that were provided.
              podSetMergePolicy:
                type: string
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                description: 'Which pod sets are asked for as one: those with equal templates, or those that ask the same of their nodes.'
            required:
            - provisioningClassName
            description: What to ask the autoscaler for.
        description: The parameters of an AdmissionCheck whose controller is kueue.x-k8s.io/provisioning-request.
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topologies.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Topology
    listKind: TopologyList
    singular: topology
    plural: topologies
    shortNames:
    - topo
  versions:
  - name: v1beta2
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
              levels:
                type: array
                items:
                  type: object
                  properties:
                    nodeLabel:
                      type: string
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      minLength: 1
                      maxLength: 316
                      description: The label whose value tells which domain of this level a node is in.
                  required:
                  - nodeLabel
                x-kubernetes-list-type: atomic
                minItems: 1
                maxItems: 16
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: levels cannot change; create another Topology
                - rule: self.all(one, self.exists_one(other, other == one))
                  message: each nodeLabel can be in levels only once
                - rule: self[size(self) - 1].nodeLabel == 'kubernetes.io/hostname' || self.all(level, level.nodeLabel != 'kubernetes.io/hostname')
                  message: kubernetes.io/hostname can only be the last of the levels
                description: The levels, from the widest to the narrowest.
            required:
            - levels
            description: The hierarchy.
        description: How nodes are grouped, so that pods which talk much can be placed close together. A ResourceFlavor names it.
  - name: v1beta1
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
              levels:
                type: array
                items:
                  type: object
                  properties:
                    nodeLabel:
                      type: string
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      minLength: 1
                      maxLength: 316
                      description: The label whose value tells which domain of this level a node is in.
                  required:
                  - nodeLabel
                x-kubernetes-list-type: atomic
                minItems: 1
                maxItems: 16
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: levels cannot change; create another Topology
                - rule: self.all(one, self.exists_one(other, other == one))
                  message: each nodeLabel can be in levels only once
                - rule: self[size(self) - 1].nodeLabel == 'kubernetes.io/hostname' || self.all(level, level.nodeLabel != 'kubernetes.io/hostname')
                  message: kubernetes.io/hostname can only be the last of the levels
                description: The levels, from the widest to the narrowest.
            required:
            - levels
            description: The hierarchy.
        description: How nodes are grouped, so that pods which talk much can be placed close together. A ResourceFlavor names it.
    deprecated: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multikueueclusters.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: MultiKueueCluster
    listKind: MultiKueueClusterList
    singular: multikueuecluster
    plural: multikueueclusters
    shortNames:
    - mkc
  versions:
  - name: v1beta2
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
              clusterSource:
                type: object
                properties:
                  kubeConfig:
                    type: object
                    properties:
                      location:
                        type: string
                        minLength: 1
                        maxLength: 256
                        description: The name of a Secret in the operator's namespace, whose key `kubeconfig` has it; or a path in its pod.
                      locationType:
                        type: string
                        enum:
                        - Secret
                        - Path
                        description: Which of the two.
                        default: Secret
                    required:
                    - location
                    description: Where the worker's kubeconfig is. It may name no program and no file.
                  clusterProfileRef:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 256
                        description: The ClusterProfile.
                    required:
                    - name
                    description: Not supported.
                x-kubernetes-validations:
                - rule: has(self.kubeConfig) != has(self.clusterProfileRef)
                  message: needs either kubeConfig or clusterProfileRef
                description: How to reach it.
            required:
            - clusterSource
            description: Where it is.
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
                maxItems: 16
                description: Active says whether it is connected, and if not, why.
            description: Whether it answers.
        description: A worker cluster.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Connected
      jsonPath: .status.conditions[?(@.type=='Active')].status
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
  - name: v1beta1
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
              kubeConfig:
                type: object
                properties:
                  location:
                    type: string
                    description: The name of a Secret in the operator's namespace, or a path in its pod.
                  locationType:
                    type: string
                    enum:
                    - Secret
                    - Path
                    description: Which of the two.
                    default: Secret
                required:
                - location
                - locationType
                description: Where the worker's kubeconfig is.
              clusterProfileRef:
                type: object
                properties:
                  name:
                    type: string
                    minLength: 1
                    maxLength: 256
                    description: The ClusterProfile.
                required:
                - name
                description: Not supported.
            required:
            - kubeConfig
            description: Where it is.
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
                description: Active says whether it is connected, and if not, why.
            description: Whether it answers.
        description: A worker cluster.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Connected
      jsonPath: .status.conditions[?(@.type=='Active')].status
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: roadstead
          namespace: kueue-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multikueueconfigs.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: MultiKueueConfig
    listKind: MultiKueueConfigList
    singular: multikueueconfig
    plural: multikueueconfigs
    shortNames:
    - mkconf
  versions:
  - name: v1beta2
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
              clusters:
                type: array
                items:
                  type: string
                  maxLength: 256
                x-kubernetes-list-type: atomic
                minItems: 1
                maxItems: 20
                x-kubernetes-validations:
                - rule: self.all(name, self.exists_one(other, other == name))
                  message: must be unique
                description: The names of MultiKueueClusters, with the most preferred first.
              quotaManagement:
                type: string
                enum:
                - Manual
                - Automated
                description: 'Has no effect: the manager''s quota is always what its ClusterQueues say.'
            required:
            - clusters
            description: The workers to choose from.
        description: The parameters of an AdmissionCheck whose controller is kueue.x-k8s.io/multikueue.
  - name: v1beta1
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
              clusters:
                type: array
                items:
                  type: string
                x-kubernetes-list-type: set
                minItems: 1
                maxItems: 20
                description: The names of MultiKueueClusters, with the most preferred first.
            required:
            - clusters
            description: The workers to choose from.
        description: The parameters of an AdmissionCheck whose controller is kueue.x-k8s.io/multikueue.
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: roadstead
          namespace: kueue-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: Workload
    listKind: WorkloadList
    singular: workload
    plural: workloads
    shortNames:
    - kwl
    - kueueworkload
    - kueueworkloads
  versions:
  - name: v1beta2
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
              podSets:
                type: array
                items:
                  type: object
                  properties:
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: 'The pods'' template, as in a Job: see `kubectl explain podtemplate.template`.'
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: Tells this set from the Workload's others.
                      default: main
                    count:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How many pods there are.
                      default: 1
                    minCount:
                      type: integer
                      format: int32
                      minimum: 1
                      description: The fewest pods worth starting with when not all fit. At most one set may have it.
                    topologyRequest:
                      type: object
                      properties:
                        required:
                          type: string
                          maxLength: 63
                          description: The level, named by its node label, at which all pods must share one domain.
                        preferred:
                          type: string
                          maxLength: 63
                          description: The level at which all pods should share one domain. Failing that, higher levels are tried.
                        unconstrained:
                          type: boolean
                          description: The pods may go wherever there is room.
                        podIndexLabel:
                          type: string
                          maxLength: 317
                          description: The pod label that holds each pod's rank, so that neighbours in rank are placed together.
                        subGroupIndexLabel:
                          type: string
                          maxLength: 317
                          description: The pod label that holds the index of each pod's subgroup, such as its Job in a JobSet.
                        subGroupCount:
                          type: integer
                          format: int32
                          description: How many subgroups there are.
                        podSetGroupName:
                          type: string
                          maxLength: 256
                          description: Pod sets that agree in this name get the same flavor and the same domain.
                        podSetSliceRequiredTopology:
                          type: string
                          maxLength: 63
                          description: The level at which the pods of each slice must share one domain.
                        podSetSliceSize:
                          type: integer
                          format: int32
                          description: The pods in each slice.
                        podsetSliceRequiredTopologyConstraints:
                          type: array
                          items:
                            type: object
                            properties:
                              topology:
                                type: string
                                maxLength: 63
                                minLength: 1
                                description: The level of those domains.
                              size:
                                type: integer
                                format: int32
                                minimum: 1
                                description: The pods in each slice.
                            description: Slices of one size, each of which stays inside one domain.
                            required:
                            - topology
                            - size
                          x-kubernetes-list-type: atomic
                          maxItems: 3
                          description: Slices within slices, from the largest to the smallest.
                      description: How close together the pods must run.
                  description: Pods that are all alike.
                  required:
                  - template
                  x-kubernetes-validations:
                  - rule: '!has(self.minCount) || self.count >= self.minCount'
                    message: minCount cannot exceed count
                    fieldPath: .minCount
                x-kubernetes-list-type: map
                minItems: 1
                maxItems: 18
                x-kubernetes-list-map-keys:
                - name
                description: The pods, which are admitted together or not at all. While quota is reserved they cannot change.
              queueName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The LocalQueue to wait in. While quota is reserved it cannot change.
              priorityClassRef:
                type: object
                properties:
                  group:
                    type: string
                    enum:
                    - kueue.x-k8s.io
                    - scheduling.k8s.io
                    description: The class's API group.
                  kind:
                    type: string
                    enum:
                    - WorkloadPriorityClass
                    - PriorityClass
                    description: The class's kind.
                  name:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    minLength: 1
                    description: The class's name.
                required:
                - group
                - kind
                - name
                x-kubernetes-validations:
                - rule: (self.group == 'kueue.x-k8s.io') == (self.kind == 'WorkloadPriorityClass')
                  message: kind must be WorkloadPriorityClass in the group kueue.x-k8s.io, and PriorityClass in scheduling.k8s.io
                  fieldPath: .kind
                description: The class that the priority comes from.
              priority:
                type: integer
                format: int32
                description: Higher goes first, and may preempt lower. Absent counts as 0.
              active:
                type: boolean
                description: False evicts the Workload and keeps it out of its queue.
                default: true
              maximumExecutionTimeSeconds:
                type: integer
                format: int32
                minimum: 1
                description: How long it may be admitted, over all its admissions, before it is deactivated.
              preemptionGates:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 63
                      description: The gate.
                  description: Something that must agree before the Workload preempts others.
                  required:
                  - name
                x-kubernetes-list-type: map
                maxItems: 8
                x-kubernetes-list-map-keys:
                - name
                description: 'Gates that must open before it preempts. An alpha feature of Kueue: stored, but without effect.'
            x-kubernetes-validations:
            - rule: has(self.priority) || !has(self.priorityClassRef)
              message: priority must be set along with priorityClassRef
              fieldPath: .priority
            description: What it asks for.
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
                maxItems: 16
                description: 'Its progress: QuotaReserved (whose message says why it waits), Admitted, Evicted, Finished and others.'
              admission:
                type: object
                properties:
                  clusterQueue:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    description: The ClusterQueue that gave the quota.
                  podSetAssignments:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          default: main
                          description: The pod set.
                        flavors:
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          description: The ResourceFlavor for each resource.
                        resourceUsage:
                          type: object
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          description: The quota taken by all of the set's pods together.
                        count:
                          type: integer
                          format: int32
                          minimum: 0
                          description: How many pods were admitted. Absent means all.
                        topologyAssignment:
                          type: object
                          properties:
                            levels:
                              type: array
                              items:
                                type: string
                                maxLength: 317
                              x-kubernetes-list-type: atomic
                              minItems: 1
                              maxItems: 16
                              description: The node labels that identify a domain, from the highest level to the lowest.
                            slices:
                              type: array
                              items:
                                type: object
                                properties:
                                  domainCount:
                                    type: integer
                                    format: int32
                                    minimum: 1
                                    description: How many domains this slice describes.
                                  valuesPerLevel:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        universal:
                                          type: string
                                          maxLength: 63
                                          description: The value that all of them have.
                                        individual:
                                          type: object
                                          properties:
                                            roots:
                                              type: array
                                              items:
                                                type: string
                                                maxLength: 63
                                              x-kubernetes-list-type: atomic
                                              minItems: 1
                                              maxItems: 100000
                                              description: Each domain's value, less the prefix and the suffix.
                                            prefix:
                                              type: string
                                              maxLength: 63
                                              description: What every value starts with.
                                            suffix:
                                              type: string
                                              maxLength: 63
                                              description: What every value ends with.
                                          required:
                                          - roots
                                          description: A value for each.
                                      description: The label values that a slice's domains have at one level.
                                      x-kubernetes-validations:
                                      - rule: has(self.universal) != has(self.individual)
                                        message: set exactly one of universal and individual
                                    x-kubernetes-list-type: atomic
                                    minItems: 1
                                    maxItems: 16
                                    description: 'Which domains they are: one entry for each of the levels.'
                                  podCounts:
                                    type: object
                                    properties:
                                      universal:
                                        type: integer
                                        format: int32
                                        minimum: 1
                                        description: The count that all domains have.
                                      individual:
                                        type: array
                                        items:
                                          type: integer
                                          format: int32
                                          minimum: 1
                                        x-kubernetes-list-type: atomic
                                        minItems: 1
                                        maxItems: 100000
                                        description: A count for each domain.
                                    x-kubernetes-validations:
                                    - rule: has(self.universal) != has(self.individual)
                                      message: set exactly one of universal and individual
                                    description: How many pods go to each.
                                description: Some of the domains, written so that what they have in common is said once.
                                required:
                                - domainCount
                                - valuesPerLevel
                                - podCounts
                                x-kubernetes-validations:
                                - rule: '!has(self.podCounts.individual) || self.domainCount == size(self.podCounts.individual)'
                                  message: podCounts.individual must have domainCount entries
                                  fieldPath: .podCounts.individual
                                - rule: '!self.valuesPerLevel.exists(v, has(v.individual) && self.domainCount != size(v.individual.roots))'
                                  message: each individual.roots in valuesPerLevel must have domainCount entries
                                  fieldPath: .valuesPerLevel
                              x-kubernetes-list-type: atomic
                              maxItems: 1000
                              description: The domains, and the number of pods in each.
                          required:
                          - levels
                          - slices
                          x-kubernetes-validations:
                          - rule: '!self.slices.exists(s, size(self.levels) != size(s.valuesPerLevel))'
                            message: each of the slices must have one entry in valuesPerLevel for each of the levels
                            fieldPath: .slices
                          description: The domains that the pods must run in.
                        delayedTopologyRequest:
                          type: string
                          enum:
                          - Pending
                          - Ready
                          maxLength: 7
                          description: Pending while placement waits for nodes that an admission check is providing.
                      description: What one pod set was given.
                    x-kubernetes-list-type: map
                    maxItems: 18
                    x-kubernetes-list-map-keys:
                    - name
                    description: One entry for each pod set.
                description: The quota that it holds. This can be set and cleared, but not edited.
              requeueState:
                type: object
                properties:
                  count:
                    type: integer
                    format: int32
                    minimum: 0
                    description: How many times it has been put back.
                  requeueAt:
                    type: string
                    format: date-time
                    description: When it may next be admitted.
                description: Its backoff, after its pods were not ready in time or a check asked for a retry.
              reclaimablePods:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: The pod set.
                    count:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How many of its pods.
                  description: Pods of one set whose quota is no longer needed.
                  required:
                  - name
                  - count
                x-kubernetes-list-type: map
                maxItems: 18
                x-kubernetes-list-map-keys:
                - name
                description: Pods that are done, whose quota others may have before the Workload finishes.
              admissionChecks:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 316
                      description: The AdmissionCheck.
                    state:
                      type: string
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      description: Ready lets the Workload start, Retry sends it back to its queue, and Rejected deactivates it.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the state last changed.
                    message:
                      type: string
                      maxLength: 32768
                      description: Why, for people. May be empty.
                    requeueAfterSeconds:
                      type: integer
                      format: int32
                      minimum: 0
                      description: With Retry, how long to wait after lastTransitionTime.
                    retryCount:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How many times this check has asked for a retry.
                    podSetUpdates:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The pod set.
                          labels:
                            type: object
                            additionalProperties:
                              type: string
                            description: Labels to add.
                          annotations:
                            type: object
                            additionalProperties:
                              type: string
                            description: Annotations to add.
                          nodeSelector:
                            type: object
                            additionalProperties:
                              type: string
                            description: Entries to add to the node selector.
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
                              x-kubernetes-validations:
                              - rule: '!has(self.effect) || self.effect in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute'']'
                                message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                                fieldPath: .effect
                              - rule: '!has(self.operator) || self.operator in [''Equal'', ''Exists'']'
                                message: operator must be Equal or Exists
                                fieldPath: .operator
                              - rule: has(self.key) || self.?operator.orValue('') == 'Exists'
                                message: operator must be Exists in a toleration without a key
                                fieldPath: .operator
                              - rule: '!has(self.value) || self.?operator.orValue('''') != ''Exists'''
                                message: value must be left out when the operator is Exists
                                fieldPath: .value
                              - rule: '!has(self.tolerationSeconds) || self.?effect.orValue('''') == ''NoExecute'''
                                message: tolerationSeconds needs the effect NoExecute
                                fieldPath: .tolerationSeconds
                            x-kubernetes-list-type: atomic
                            maxItems: 8
                            description: Tolerations to add.
                        description: What a check adds to the pods of one set. It cannot overwrite what they have.
                        required:
                        - name
                      x-kubernetes-list-type: atomic
                      maxItems: 18
                      description: What to add to the pods when they start.
                  description: The verdict of one admission check.
                  required:
                  - name
                  - state
                  - lastTransitionTime
                  - message
                x-kubernetes-list-type: map
                maxItems: 8
                x-kubernetes-list-map-keys:
                - name
                description: The checks that it must pass between getting quota and starting.
              resourceRequests:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: The pod set.
                    resources:
                      type: object
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      description: The quota needed by all of the set's pods together.
                  description: What one pod set asks for.
                  required:
                  - name
                x-kubernetes-list-type: map
                maxItems: 18
                x-kubernetes-list-map-keys:
                - name
                description: While it waits, the quota that it needs.
              accumulatedPastExecutionTimeSeconds:
                type: integer
                format: int32
                description: How long its earlier admissions lasted in all.
              schedulingStats:
                type: object
                properties:
                  evictions:
                    type: array
                    items:
                      type: object
                      properties:
                        reason:
                          type: string
                          maxLength: 316
                          description: The reason of the Evicted condition.
                        underlyingCause:
                          type: string
                          maxLength: 316
                          description: A finer cause, or empty where the reason says it all.
                        count:
                          type: integer
                          format: int32
                          minimum: 0
                          description: How many there were.
                      description: The evictions that had one reason and cause.
                      required:
                      - reason
                      - underlyingCause
                      - count
                    x-kubernetes-list-type: map
                    maxItems: 256
                    x-kubernetes-list-map-keys:
                    - reason
                    - underlyingCause
                    description: How often it was evicted, and why.
                description: A tally of what has happened to it.
              nominatedClusterNames:
                type: array
                items:
                  type: string
                  maxLength: 256
                x-kubernetes-list-type: atomic
                maxItems: 20
                description: Under MultiKueue, the worker clusters that it is being offered to.
              clusterName:
                type: string
                maxLength: 256
                description: Under MultiKueue, the worker cluster that took it.
              unhealthyNodes:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      description: The node.
                  description: A node that has failed under the Workload.
                  required:
                  - name
                x-kubernetes-list-type: map
                maxItems: 8
                x-kubernetes-list-map-keys:
                - name
                description: Nodes of its topology assignment that need replacing.
              preemptionGates:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 63
                      description: The gate.
                    position:
                      type: string
                      enum:
                      - Closed
                      - Open
                      description: Closed keeps the Workload from preempting.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the position last changed.
                  description: Where one preemption gate stands.
                  required:
                  - name
                  - position
                  - lastTransitionTime
                x-kubernetes-list-type: map
                maxItems: 8
                x-kubernetes-list-map-keys:
                - name
                description: Where each of spec.preemptionGates stands.
            x-kubernetes-validations:
            - rule: '!has(self.clusterName) || !has(oldSelf.clusterName) || self.clusterName == oldSelf.clusterName'
              message: clusterName can be set and cleared, but not changed
              fieldPath: .clusterName
            - rule: '!has(self.clusterName) || !has(self.nominatedClusterNames) || size(self.nominatedClusterNames) == 0'
              message: nominatedClusterNames must be empty once clusterName is set
              fieldPath: .nominatedClusterNames
            description: What it was given, or why it waits.
        description: The pods that one job needs, waiting for quota or holding it. Roadstead makes one for each queued job.
        x-kubernetes-validations:
        - rule: self.?status.admission.optMap(a, size(a.?podSetAssignments.orValue([])) == size(self.spec.podSets)).orValue(true) || !(has(self.status) && has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True'))
          message: podSetAssignments must have one entry for each of spec.podSets
          fieldPath: .status.admission.podSetAssignments
        - rule: self.?spec.queueName in [oldSelf.?spec.queueName] || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True')) || !(has(self.status) && has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True'))
          message: queueName cannot change while quota is reserved
          fieldPath: .spec.queueName
        - rule: self.?spec.priorityClassRef in [oldSelf.?spec.priorityClassRef] || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True')) || [self, oldSelf].all(w, w.?spec.priorityClassRef.kind.orValue('') == 'WorkloadPriorityClass')
          message: while quota is reserved, priorityClassRef can only go from one WorkloadPriorityClass to another
          fieldPath: .spec.priorityClassRef
        - rule: self.?spec.maximumExecutionTimeSeconds in [oldSelf.?spec.maximumExecutionTimeSeconds] || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'Admitted' && c.status == 'True')) || !(has(self.status) && has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'Admitted' && c.status == 'True'))
          message: maximumExecutionTimeSeconds cannot change while the Workload is admitted
          fieldPath: .spec.maximumExecutionTimeSeconds
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Queue
      jsonPath: .spec.queueName
      type: string
    - name: Reserved in
      jsonPath: .status.admission.clusterQueue
      type: string
    - name: Admitted
      jsonPath: .status.conditions[?(@.type=='Admitted')].status
      type: string
    - name: Finished
      jsonPath: .status.conditions[?(@.type=='Finished')].status
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    selectableFields:
    - jsonPath: .status.admission.clusterQueue
  - name: v1beta1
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
              podSets:
                type: array
                items:
                  type: object
                  properties:
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: 'The pods'' template, as in a Job: see `kubectl explain podtemplate.template`.'
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: Tells this set from the Workload's others.
                      default: main
                    count:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How many pods there are.
                      default: 1
                    minCount:
                      type: integer
                      format: int32
                      minimum: 1
                      description: The fewest pods worth starting with when not all fit. At most one set may have it.
                    topologyRequest:
                      type: object
                      properties:
                        required:
                          type: string
                          description: The level, named by its node label, at which all pods must share one domain.
                        preferred:
                          type: string
                          description: The level at which all pods should share one domain. Failing that, higher levels are tried.
                        unconstrained:
                          type: boolean
                          description: The pods may go wherever there is room.
                        podIndexLabel:
                          type: string
                          description: The pod label that holds each pod's rank, so that neighbours in rank are placed together.
                        subGroupIndexLabel:
                          type: string
                          description: The pod label that holds the index of each pod's subgroup, such as its Job in a JobSet.
                        subGroupCount:
                          type: integer
                          format: int32
                          description: How many subgroups there are.
                        podSetGroupName:
                          type: string
                          description: Pod sets that agree in this name get the same flavor and the same domain.
                        podSetSliceRequiredTopology:
                          type: string
                          description: The level at which the pods of each slice must share one domain.
                        podSetSliceSize:
                          type: integer
                          format: int32
                          description: The pods in each slice.
                      description: How close together the pods must run.
                  description: Pods that are all alike.
                  required:
                  - count
                  - template
                  x-kubernetes-validations:
                  - rule: '!has(self.minCount) || self.count >= self.minCount'
                    message: minCount cannot exceed count
                    fieldPath: .minCount
                x-kubernetes-list-type: map
                minItems: 1
                maxItems: 18
                x-kubernetes-list-map-keys:
                - name
                description: The pods, which are admitted together or not at all. While quota is reserved they cannot change.
              queueName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The LocalQueue to wait in. While quota is reserved it cannot change.
              priority:
                type: integer
                format: int32
                description: Higher goes first, and may preempt lower. Absent counts as 0.
              active:
                type: boolean
                description: False evicts the Workload and keeps it out of its queue.
                default: true
              maximumExecutionTimeSeconds:
                type: integer
                format: int32
                minimum: 1
                description: How long it may be admitted, over all its admissions, before it is deactivated.
              priorityClassName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                description: The class that the priority comes from.
              priorityClassSource:
                type: string
                enum:
                - kueue.x-k8s.io/workloadpriorityclass
                - scheduling.k8s.io/priorityclass
                - ''
                default: ''
                description: Which kind of class that is. Without it, the name has no effect.
            description: What it asks for.
            required:
            - podSets
            x-kubernetes-validations:
            - rule: has(self.priority) || !has(self.priorityClassName)
              message: priority must be set along with priorityClassName
              fieldPath: .priority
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
                description: 'Its progress: QuotaReserved (whose message says why it waits), Admitted, Evicted, Finished and others.'
              admission:
                type: object
                properties:
                  clusterQueue:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    description: The ClusterQueue that gave the quota.
                  podSetAssignments:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          default: main
                          description: The pod set.
                        flavors:
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          description: The ResourceFlavor for each resource.
                        resourceUsage:
                          type: object
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          description: The quota taken by all of the set's pods together.
                        count:
                          type: integer
                          format: int32
                          minimum: 0
                          description: How many pods were admitted. Absent means all.
                        topologyAssignment:
                          type: object
                          properties:
                            levels:
                              type: array
                              items:
                                type: string
                              x-kubernetes-list-type: atomic
                              minItems: 1
                              maxItems: 16
                              description: The node labels that identify a domain, from the highest level to the lowest.
                            domains:
                              type: array
                              items:
                                type: object
                                properties:
                                  values:
                                    type: array
                                    items:
                                      type: string
                                    x-kubernetes-list-type: atomic
                                    minItems: 1
                                    maxItems: 16
                                    description: Its label's value at each of the levels.
                                  count:
                                    type: integer
                                    format: int32
                                    minimum: 1
                                    description: How many pods go there.
                                required:
                                - values
                                - count
                              description: The domains, and the number of pods in each.
                          required:
                          - levels
                          - domains
                          description: The domains that the pods must run in.
                        delayedTopologyRequest:
                          type: string
                          description: Pending while placement waits for nodes that an admission check is providing.
                      description: What one pod set was given.
                      required:
                      - name
                    x-kubernetes-list-type: map
                    maxItems: 18
                    x-kubernetes-list-map-keys:
                    - name
                    description: One entry for each pod set.
                description: The quota that it holds. This can be set and cleared, but not edited.
                required:
                - clusterQueue
                - podSetAssignments
              requeueState:
                type: object
                properties:
                  count:
                    type: integer
                    format: int32
                    minimum: 0
                    description: How many times it has been put back.
                  requeueAt:
                    type: string
                    format: date-time
                    description: When it may next be admitted.
                description: Its backoff, after its pods were not ready in time or a check asked for a retry.
              reclaimablePods:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: The pod set.
                    count:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How many of its pods.
                  description: Pods of one set whose quota is no longer needed.
                  required:
                  - name
                  - count
                x-kubernetes-list-type: map
                maxItems: 18
                x-kubernetes-list-map-keys:
                - name
                description: Pods that are done, whose quota others may have before the Workload finishes.
              admissionChecks:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 316
                      description: The AdmissionCheck.
                    state:
                      type: string
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      description: Ready lets the Workload start, Retry sends it back to its queue, and Rejected deactivates it.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When the state last changed.
                    message:
                      type: string
                      maxLength: 32768
                      description: Why, for people. May be empty.
                    requeueAfterSeconds:
                      type: integer
                      format: int32
                      minimum: 0
                      description: With Retry, how long to wait after lastTransitionTime.
                    retryCount:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How many times this check has asked for a retry.
                    podSetUpdates:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The pod set.
                          labels:
                            type: object
                            additionalProperties:
                              type: string
                            description: Labels to add.
                          annotations:
                            type: object
                            additionalProperties:
                              type: string
                            description: Annotations to add.
                          nodeSelector:
                            type: object
                            additionalProperties:
                              type: string
                            description: Entries to add to the node selector.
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
                              x-kubernetes-validations:
                              - rule: '!has(self.effect) || self.effect in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute'']'
                                message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                                fieldPath: .effect
                              - rule: '!has(self.operator) || self.operator in [''Equal'', ''Exists'']'
                                message: operator must be Equal or Exists
                                fieldPath: .operator
                              - rule: has(self.key) || self.?operator.orValue('') == 'Exists'
                                message: operator must be Exists in a toleration without a key
                                fieldPath: .operator
                              - rule: '!has(self.value) || self.?operator.orValue('''') != ''Exists'''
                                message: value must be left out when the operator is Exists
                                fieldPath: .value
                              - rule: '!has(self.tolerationSeconds) || self.?effect.orValue('''') == ''NoExecute'''
                                message: tolerationSeconds needs the effect NoExecute
                                fieldPath: .tolerationSeconds
                            maxItems: 8
                            description: Tolerations to add.
                        description: What a check adds to the pods of one set. It cannot overwrite what they have.
                        required:
                        - name
                      x-kubernetes-list-type: atomic
                      maxItems: 18
                      description: What to add to the pods when they start.
                  description: The verdict of one admission check.
                  required:
                  - name
                  - state
                  - lastTransitionTime
                  - message
                x-kubernetes-list-type: map
                maxItems: 8
                x-kubernetes-list-map-keys:
                - name
                description: The checks that it must pass between getting quota and starting.
              resourceRequests:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: The pod set.
                    resources:
                      type: object
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      description: The quota needed by all of the set's pods together.
                  description: What one pod set asks for.
                  required:
                  - name
                x-kubernetes-list-type: map
                maxItems: 18
                x-kubernetes-list-map-keys:
                - name
                description: While it waits, the quota that it needs.
              schedulingStats:
                type: object
                properties:
                  evictions:
                    type: array
                    items:
                      type: object
                      properties:
                        reason:
                          type: string
                          maxLength: 316
                          description: The reason of the Evicted condition.
                        underlyingCause:
                          type: string
                          maxLength: 316
                          description: A finer cause, or empty where the reason says it all.
                        count:
                          type: integer
                          format: int32
                          minimum: 0
                          description: How many there were.
                      description: The evictions that had one reason and cause.
                      required:
                      - reason
                      - underlyingCause
                      - count
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - reason
                    - underlyingCause
                    description: How often it was evicted, and why.
                description: A tally of what has happened to it.
              nominatedClusterNames:
                type: array
                items:
                  type: string
                x-kubernetes-list-type: atomic
                maxItems: 20
                description: Under MultiKueue, the worker clusters that it is being offered to.
              clusterName:
                type: string
                description: Under MultiKueue, the worker cluster that took it.
              unhealthyNodes:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The node.
                  description: A node that has failed under the Workload.
                  required:
                  - name
                description: Nodes of its topology assignment that need replacing.
              accumulatedPastExexcutionTimeSeconds:
                type: integer
                format: int32
                description: How long its earlier admissions lasted in all.
            x-kubernetes-validations:
            - rule: '!has(self.clusterName) || !has(oldSelf.clusterName) || self.clusterName == oldSelf.clusterName'
              message: clusterName can be set and cleared, but not changed
              fieldPath: .clusterName
            - rule: '!has(self.clusterName) || !has(self.nominatedClusterNames) || size(self.nominatedClusterNames) == 0'
              message: nominatedClusterNames must be empty once clusterName is set
              fieldPath: .nominatedClusterNames
            description: What it was given, or why it waits.
        description: The pods that one job needs, waiting for quota or holding it. Roadstead makes one for each queued job.
        x-kubernetes-validations:
        - rule: self.?status.admission.optMap(a, size(a.?podSetAssignments.orValue([])) == size(self.spec.podSets)).orValue(true) || !(has(self.status) && has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True'))
          message: podSetAssignments must have one entry for each of spec.podSets
          fieldPath: .status.admission.podSetAssignments
        - rule: self.?spec.queueName in [oldSelf.?spec.queueName] || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True')) || !(has(self.status) && has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True'))
          message: queueName cannot change while quota is reserved
          fieldPath: .spec.queueName
        - rule: self.?spec.maximumExecutionTimeSeconds in [oldSelf.?spec.maximumExecutionTimeSeconds] || !(has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'Admitted' && c.status == 'True')) || !(has(self.status) && has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'Admitted' && c.status == 'True'))
          message: maximumExecutionTimeSeconds cannot change while the Workload is admitted
          fieldPath: .spec.maximumExecutionTimeSeconds
        - rule: (self.spec.priorityClassSource == oldSelf.spec.priorityClassSource && has(self.spec.priorityClassName) == has(oldSelf.spec.priorityClassName) && (!has(self.spec.priorityClassName) || self.spec.priorityClassSource == 'kueue.x-k8s.io/workloadpriorityclass' || self.spec.priorityClassName == oldSelf.spec.priorityClassName)) || !has(oldSelf.status) || !has(oldSelf.status.conditions) || !oldSelf.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True')
          message: while quota is reserved, the priority class can only go from one WorkloadPriorityClass to another
          fieldPath: .spec.priorityClassName
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Queue
      jsonPath: .spec.queueName
      type: string
    - name: Reserved in
      jsonPath: .status.admission.clusterQueue
      type: string
    - name: Admitted
      jsonPath: .status.conditions[?(@.type=='Admitted')].status
      type: string
    - name: Finished
      jsonPath: .status.conditions[?(@.type=='Finished')].status
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    deprecated: true
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: roadstead
          namespace: kueue-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
