"""File storage in an S3 bucket."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from botocore.exceptions import ClientError

from benchside.data.files import exports
from benchside.errors import NotFound, Unavailable
from benchside.platform.ports import LINK_SECONDS, UploadTarget
from benchside_functions.aws.clients import Client, status


class S3Files:
    """The role needs s3:ListBucket, without which S3 answers 403 for a missing key."""

    def __init__(self, bucket: str) -> None:
        self._bucket = bucket
        self.client = Client("s3")

    def put(self, key: str, content: bytes | Path) -> None:
        with self.client() as s3:
            if isinstance(content, Path):
                s3.upload_file(str(content), self._bucket, key)
            else:
                s3.put_object(Bucket=self._bucket, Key=key, Body=content)

    def put_first(self, key: str, content: bytes) -> None:
        """Write a file unless it exists. Of writers that race, one wins."""
        with self.client() as s3:
            try:
                s3.put_object(Bucket=self._bucket, Key=key, Body=content, IfNoneMatch="*")
            except ClientError as error:
                if status(error) != 412:
                    raise

    def copy(self, source: str, key: str) -> None:
        if self.size(source) is None:
            raise NotFound("An input is no longer in storage.")
        with self.client() as s3:
            s3.copy({"Bucket": self._bucket, "Key": source}, self._bucket, key)

    @contextmanager
    def open(self, key: str) -> Iterator[IO[bytes]]:
        with self.client() as s3:
            try:
                body = s3.get_object(Bucket=self._bucket, Key=key)["Body"]
            except s3.exceptions.NoSuchKey:
                raise NotFound("The file is missing from storage.") from None
            # The body alone would iterate by chunks, where a file does by lines.
            with io.BufferedReader(body) as content:
                yield content

    def size(self, key: str) -> int | None:
        with self.client() as s3:
            try:
                return int(s3.head_object(Bucket=self._bucket, Key=key)["ContentLength"])
            except ClientError as error:
                if status(error) != 404:
                    raise
                return None

    def delete(self, prefix: str) -> None:
        key = prefix.removesuffix("/")
        if not key:
            raise ValueError(f"{prefix!r} is not a storage key.")
        with self.client() as s3:
            # A page holds up to 1,000 keys, which is also the most that one request deletes.
            for page in s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=key):
                keys = [found["Key"] for found in page.get("Contents", [])]
                if objects := [{"Key": each} for each in keys if each == key or each.startswith(f"{key}/")]:
                    answer = s3.delete_objects(Bucket=self._bucket, Delete={"Objects": objects, "Quiet": True})
                    if errors := answer.get("Errors"):
                        raise Unavailable(f"Storage did not delete every file: {errors[0].get('Code')}.")

    def upload_target(self, key: str, size: int) -> UploadTarget:
        """Content-Length is signed, but not among the headers to send: a browser sets it and lets no script do so."""
        return UploadTarget(self._sign("put_object", Key=key, ContentLength=size))

    def download_url(self, key: str, name: str, media_type: str) -> str:
        disposition = exports.attachment(name)
        return self._sign("get_object", Key=key, ResponseContentDisposition=disposition, ResponseContentType=media_type)

    def _sign(self, operation: str, **parameters: str | int) -> str:
        with self.client() as s3:
            return str(s3.generate_presigned_url(operation, {"Bucket": self._bucket, **parameters}, LINK_SECONDS))
