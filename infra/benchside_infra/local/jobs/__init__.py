"""What stands in for AWS Batch: each job is a process with a folder."""
