# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appwrappers.workload.codeflare.dev
spec:
  group: workload.codeflare.dev
  scope: Namespaced
  names:
    kind: AppWrapper
    listKind: AppWrapperList
    singular: appwrapper
    plural: appwrappers
    shortNames:
    - aw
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
              components:
                type: array
                items:
                  type: object
                  properties:
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-embedded-resource: true
                      description: The object to create. It cannot be changed.
                    annotations:
                      type: object
                      additionalProperties:
                        type: string
                    podSets:
                      type: array
                      items:
                        type: object
                        properties:
                          path:
                            type: string
                            description: Where the template is, such as template.spec.template; the component itself is template.
                          replicas:
                            type: integer
                            format: int32
                            description: One by default.
                          annotations:
                            type: object
                            additionalProperties:
                              type: string
                        description: Pods that a component makes from one template.
                        required:
                        - path
                      x-kubernetes-list-type: atomic
                      description: They can be left out for the kinds that are known.
                    podSetInfos:
                      type: array
                      items:
                        type: object
                        properties:
                          labels:
                            type: object
                            additionalProperties:
                              type: string
                          annotations:
                            type: object
                            additionalProperties:
                              type: string
                          nodeSelector:
                            type: object
                            additionalProperties:
                              type: string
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
                          schedulingGates:
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                            x-kubernetes-list-type: atomic
                        description: What is added to one pod template when its component is created.
                      x-kubernetes-list-type: atomic
                      description: One for each pod set. The queue writes them.
                  required:
                  - template
                x-kubernetes-list-type: atomic
                description: They are created in this order.
              suspend:
                type: boolean
                description: A suspended wrapper has no components.
              managedBy:
                type: string
            required:
            - components
          status:
            type: object
            properties:
              phase:
                type: string
              resettingCount:
                type: integer
                format: int32
                description: How many of its retries are used up.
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
              componentStatus:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      type: string
                    kind:
                      type: string
                    apiVersion:
                      type: string
                    podSets:
                      type: array
                      items:
                        type: object
                        properties:
                          path:
                            type: string
                            description: Where the template is, such as template.spec.template; the component itself is template.
                          replicas:
                            type: integer
                            format: int32
                            description: One by default.
                          annotations:
                            type: object
                            additionalProperties:
                              type: string
                        description: Pods that a component makes from one template.
                        required:
                        - path
                      x-kubernetes-list-type: atomic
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
                  required:
                  - name
                  - kind
                  - apiVersion
                  - podSets
                x-kubernetes-list-type: atomic
        description: Objects that are queued, started, watched and retried as one.
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Status
      jsonPath: .status.phase
      type: string
    - name: Quota Reserved
      jsonPath: .status.conditions[?(@.type=="QuotaReserved")].status
      type: string
    - name: Resources Deployed
      jsonPath: .status.conditions[?(@.type=="ResourcesDeployed")].status
      type: string
    - name: Unhealthy
      jsonPath: .status.conditions[?(@.type=="Unhealthy")].status
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
