"""An S3 service of one's own on loopback: SeaweedFS, whose `weed` must be on PATH."""

import json
import subprocess
from contextlib import contextmanager

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.servers import free_port, wait_until

KEY, SECRET, BUCKET = "dummy-key", "dummy-secret", "remit"


@contextmanager
def s3_bucket(folder):
    """Gives the settings with which Remit uses the bucket, and a client of the service."""
    folder.mkdir()
    identity = {
        "name": "remit",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    options = {f"{part}.{port}": free_port() for part in parts for port in ("port", "port.grpc")} | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
    }
    endpoint = f"http://127.0.0.1:{options['s3.port']}"
    with (folder / "log").open("w") as log:
        command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            region_name="us-east-1",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            config=Config(retries={"total_max_attempts": 1}),
        )
        wait_until(lambda: _made_bucket(client))
        settings = {
            "REMIT_S3_BUCKET": BUCKET,
            "REMIT_S3_ENDPOINT": endpoint,
            "REMIT_S3_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield settings, client
    finally:
        process.kill()
        process.wait()


def _made_bucket(client):
    try:
        return client.create_bucket(Bucket=BUCKET)
    except (BotoCoreError, ClientError):
        return None
