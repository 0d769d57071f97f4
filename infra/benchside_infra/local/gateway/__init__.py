"""What stands in for API Gateway, Lambda, SQS, EventBridge and S3."""
