"""SparkApplication, as the operator and its installation see it."""

from roadstead.api.spark import SPARK_APPLICATIONS
from roadstead.kinds.family import Family
from roadstead.kinds.spark.adapter import QueuedSparkApplication

SPARK = Family(
    "sparkapplication",
    (SPARK_APPLICATIONS,),
    lambda _: [QueuedSparkApplication()],
    operators=("spark-operator/controller", "spark-operator"),
    unlike_versions=("v1beta1",),
    dispatchable=False,
)
