"""A server's first heavy process ends as soon as it is idle, and later ones stay."""

from cms.project.serving import heavy_processes, heavy_queues


class _ShortOnce:
    seconds = iter([0.1])

    def __getitem__(self, lane):
        return next(self.seconds, 600)


heavy_processes.IDLE_SECONDS = _ShortOnce()
heavy_queues.BRIEFLY_QUEUED_SECONDS = 60
