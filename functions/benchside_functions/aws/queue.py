"""Wake-ups on an SQS FIFO queue."""

import json
import uuid

from benchside_functions.aws.clients import Client


class SqsQueue:
    def __init__(self, url: str) -> None:
        self._url = url
        self.client = Client("sqs")

    def wake(self, thread: str) -> None:
        with self.client() as sqs:
            sqs.send_message(
                QueueUrl=self._url,
                MessageBody=json.dumps({"thread": thread}),
                MessageGroupId=thread,
                # By content, SQS would drop a thread's later wake-ups for five minutes.
                MessageDeduplicationId=uuid.uuid4().hex,
            )

    def keep(self, receipt: str, seconds: int) -> None:
        with self.client() as sqs:
            sqs.change_message_visibility(QueueUrl=self._url, ReceiptHandle=receipt, VisibilityTimeout=seconds)
