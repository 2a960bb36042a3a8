"""Where a large upload waits while its request runs."""

from contextlib import suppress

from django.core.files.uploadhandler import TemporaryFileUploadHandler


class SelfCleaningUploadHandler(TemporaryFileUploadHandler):
    """Django's own leaves a half-written upload to the garbage collector, and so a full disk stays full."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        try:
            return super().receive_data_chunk(raw_data, start)
        except OSError:
            # Closing removes it, even where writing out the rest fails again.
            with suppress(OSError):
                self.file.close()
            raise
