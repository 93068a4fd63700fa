"""One flight of a firmware that we start: its process, and our ground station."""

import time
from pathlib import Path

from quadsim_ros.autopilots.link import Link
from quadsim_ros.autopilots.tuning import by_name
from quadsim_ros.control.reference import Guidance
from quadsim_ros.errors import InputError
from quadsim_ros.firmware.dialect import Launch
from quadsim_ros.firmware.ground_station import GroundStation
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.firmware.process import FirmwareProcess


class FirmwareSession:
    """Starts the firmware, which then connects to `link`. `is_alone` is as in a Launch."""

    def __init__(
        self, job: FirmwareJob, link: Link, instance: int, guidance: Guidance, is_alone: bool
    ) -> None:
        self._job, self._link, dialect = job, link, job.dialect
        if dialect.is_running(instance):
            raise InputError(
                f"firmware: instance {instance} of {dialect.name} is running already; "
                f"end it, or set another {job.simulator.autopilot}.instance"
            )
        self.station = GroundStation(job, guidance)
        launch = Launch(
            binary=job.binary,
            instance=instance,
            parameters=by_name(job.parameters),
            origin=job.site.origin,
            link_port=link.port,
            station_port=self.station.connection.port,
            is_alone=is_alone,
        )
        try:
            self._process = FirmwareProcess(dialect, launch)
        except InputError:
            self.station.connection.close()
            raise
        self.station.autopilot.console = self._process.last_lines
        self._is_gone = False
        self._stopped = [0.0] * len(job.vehicle.rotors)
        detail = f"started {dialect.name} as instance {instance}, process {self._process.pid}"
        self.station.telemetry.report("ground_station", detail)

    def throttles(self, timeout: float, waiting_since: float) -> list[float] | None:
        """The answer to the instant that was sent, if it comes within `timeout` s.

        The rotors stop once the firmware has ended, or has been silent for the `stall_timeout`
        since the wall time `waiting_since`.
        """
        if self._is_gone:
            return self._stopped
        if (answer := self._link.answer(timeout)) is None:
            self._watch(time.monotonic() - waiting_since)
        return answer

    def _watch(self, silence: float) -> None:
        outcome, cause = "firmware_lost", self._process.exit_cause()
        if not cause and 0 < self._job.simulator.stall_timeout <= silence:
            outcome = "stalled"
            cause = f"has not answered for {silence:.0f} s; {self._process.last_output()}"
        if cause:
            self._is_gone = True
            self.station.give_up(outcome, "firmware_lost", f"{self._job.dialect.name} {cause}")

    def close(self, logs: Path | None = None) -> None:
        """End it, and move its logs to that new folder. Raises OutputError."""
        self.station.connection.close()
        self._process.stop(logs)
