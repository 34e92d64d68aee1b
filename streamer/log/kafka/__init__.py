"""The log of a Kafka cluster."""
