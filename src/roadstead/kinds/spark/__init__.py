"""SparkApplication, which is only queued."""
