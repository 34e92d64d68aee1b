"""One small log interface, with an embedded and a Kafka implementation."""
