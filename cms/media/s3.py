"""S3 as django-storages has it, but for two things. It is imported only where a bucket is set."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def exists(self, name: str) -> bool:
        try:
            return bool(super().exists(name))
        except ClientError as error:
            # Without `s3:ListBucket`, S3 answers this for a missing key. A real refusal meets the next read or write.
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 403:
                return False
            raise

    def read_part(self, file: Any, part: range, chunk_size: int) -> Iterator[bytes]:
        """Reading the file itself would download all of it first. This asks at once, so that a failure is a 503."""
        return _chunks(file.obj.get(Range=f"bytes={part.start}-{part.stop - 1}")["Body"], chunk_size)


def _chunks(body: Any, size: int) -> Iterator[bytes]:
    with closing(body):
        yield from body.iter_chunks(size)
