"""Reads the messages of an MCAP file, checks its checksums, and goes on after damage."""

import contextlib
import struct
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.opcode import Opcode

from quadsim_ros.bags.channel import Channel, Handler, Reading, Router
from quadsim_ros.bags.losses import CUT_SHORT, DAMAGED, LossLog
from quadsim_ros.bags.mcap_records import HEAD, MALFORMED, Block, DataSection, parse
from quadsim_ros.bags.mcap_summary import ChunkKey, Summary, chunk_key, read_summary

_MESSAGE = int(Opcode.MESSAGE)
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, and time of logging


class _Channels:
    """A file's channels by number. None stands for one that holds no ROS 2 messages."""

    def __init__(self) -> None:
        self._schemas: dict[int, tuple[str, str]] = {}
        self.found: dict[int, Channel | None] = {}

    def add(self, record: records.Schema | records.Channel) -> None:
        if isinstance(record, records.Schema):
            text = record.data.decode() if record.encoding == "ros2msg" else ""
            self._schemas.setdefault(record.id, (record.name, text))
        elif record.message_encoding != "cdr" or not record.schema_id:
            self.found.setdefault(record.id, None)
        elif schema := self._schemas.get(record.schema_id):
            self.found.setdefault(record.id, Channel(record.topic, *schema))


class _ChunkOrder:
    """Tells from the index whether a chunk is missing."""

    def __init__(self, keys: list[ChunkKey]) -> None:
        self._keys, self._next = keys, 0

    def skips_to(self, key: ChunkKey | None) -> bool | None:
        """Whether any lack before this chunk, or before the end; None if the index cannot tell."""
        if key is None:
            return self._next < len(self._keys) if self._keys else None
        expected = self._next
        try:
            self._next = self._keys.index(key, expected) + 1
        except ValueError:
            self._next += 1
            return None
        return self._next > expected + 1


class _Scanner:
    """One pass through a file."""

    def __init__(self, file: BinaryIO, summary: Summary, route: Router, log: LossLog) -> None:
        self._file, self._summary, self._route, self._log = file, summary, route, log
        self.section = DataSection(file, summary.has_footer)
        self.in_data, self.in_summary = _Channels(), _Channels()
        for record in summary.definitions:
            with contextlib.suppress(UnicodeDecodeError):  # the copy among the messages stands in
                self.in_summary.add(record)
        self._handlers: dict[int, Handler | None] = {}
        self._count = self._orphans = 0

    def scan(self) -> Reading:
        log, order = self._log, _ChunkOrder(self._summary.chunks)
        has_skipped, was_verified, losses_before = False, True, log.count

        def settle(lacks_chunks: bool | None) -> None:
            # Without a checksum, the damage may have begun in the last message before it.
            if lacks_chunks or (has_skipped and (lacks_chunks is None or not was_verified)):
                log.lose(DAMAGED)
            elif has_skipped:
                log.remark_on_index()

        for block in self.section.blocks():
            if block is None:
                has_skipped = True
                continue
            settle(order.skips_to(chunk_key(block.chunk)) if block.chunk else None)
            matches = block.checksum_matches()
            has_skipped, was_verified = False, matches is not None
            log.all_verified &= was_verified
            if matches is False:
                self._salvage(block)
            if matches is False or not self._deliver(block):
                log.lose(DAMAGED)
                if block.chunk:
                    self.section.skip_damage()
            yield self._file.tell() / self.section.size
        settle(order.skips_to(None))
        if self.section.is_cut_short:
            log.lose(CUT_SHORT)
        self._remark_on_the_whole(has_losses=log.count > losses_before)

    def read_definitions(self, block: Block) -> None:
        """Register a block's schemas and channels, as far as its records are sound."""
        self._split(block, {})

    def _salvage(self, block: Block) -> None:
        """Read a damaged block's definitions: without a summary, the file has no other copy."""
        if not self._summary.definitions:
            known = len(self.in_data.found)
            self.read_definitions(block)
            if len(self.in_data.found) > known:
                self._log.remark("defines topics in a damaged stretch, so their names may be wrong")

    def _deliver(self, block: Block) -> bool:
        """Hand a block's messages to their handlers. False if its records break off."""
        messages, is_sound = self._split(block, self._handlers)
        for handle, data, logged in messages:
            handle(data, logged)
        return is_sound

    def _split(
        self, block: Block, handlers: dict[int, Handler | None]
    ) -> tuple[list[tuple[Handler, bytes, int]], bool]:
        """The messages that are wanted, and whether all records were sound.

        The library's `breakup_chunk` builds an object for each of an hour's eight million.
        """
        data, head_at, message_at = block.data, HEAD.unpack_from, _MESSAGE_HEAD.unpack_from
        messages: list[tuple[Handler, bytes, int]] = []
        end = count = certain = 0
        size, delivers = len(data), handlers is self._handlers
        try:
            while end < size:
                opcode, length = head_at(data, end)
                start = end + 9
                end = start + length
                if end > size:
                    raise EOFError
                if opcode != _MESSAGE:
                    self._define(parse(opcode, data[start:end]))
                    continue
                if length < 22:
                    raise ValueError("a message without its head")
                certain, count = len(messages), count + 1
                number, logged = message_at(data, start)
                if number in handlers:
                    handle = handlers[number]
                else:
                    handle = self._handler(number) if delivers else None
                if handle:
                    messages.append((handle, data[start + 22 : end], logged))
        except (EOFError, *MALFORMED) as error:
            if not (block.is_partial and isinstance(error, EOFError | struct.error)):
                return messages[:certain], False  # the damage may have begun in the last one
        self._count += count
        return messages, True

    def _define(self, record: object) -> None:
        if not isinstance(record, records.Schema | records.Channel):
            raise ValueError("a record that no chunk holds")
        self.in_data.add(record)

    def _handler(self, number: int) -> Handler | None:
        copies = [each.found for each in (self.in_data, self.in_summary) if number in each.found]
        if not copies:
            return self._take_orphan
        channels = list(dict.fromkeys(found[number] for found in copies))
        if len(channels) > 1:
            names = " or ".join(dict.fromkeys(each.topic for each in channels if each))
            self._log.remark(f"is damaged: its two definitions of {names} differ")
        if self._summary.has_checksum:
            channels = channels[-1:]
        handlers = (self._route(channel) for channel in channels if channel)
        self._handlers[number] = next(filter(None, handlers), None)
        return self._handlers[number]

    def _take_orphan(self, data: bytes, logged: int) -> None:
        """A message whose channel number is damaged, or whose definition was lost."""
        self._orphans += 1
        if not self._log.count:
            self._log.lose(DAMAGED)

    def _remark_on_the_whole(self, has_losses: bool) -> None:
        log, stated = self._log, self._summary.message_count
        if self._orphans:
            log.remark(f"has {self._orphans} messages of no known topic, which were left out")
        if not has_losses and stated not in (None, self._count):
            log.remark(f"is damaged: it holds {self._count} messages, and its index says {stated}")
        if self._summary.is_damaged:
            log.remark_on_index()


class McapFile:
    """One file of a bag, which must not be empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            self._summary = read_summary(file)

    def channels(self) -> list[Channel]:
        """The summary's channels and, unless it has a checksum, those among the messages too."""
        summary = self._summary
        with self.path.open("rb") as file:
            scanner = _Scanner(file, summary, lambda _: None, LossLog())
            if not any(scanner.in_summary.found.values()):
                for _ in scanner.scan():
                    pass
            elif not summary.has_checksum:
                for offset in sorted(set(summary.first_chunks.values())):
                    blocks = scanner.section.blocks(min(offset, scanner.section.size))
                    if block := next(blocks, None):
                        scanner.read_definitions(block)
        found = (*scanner.in_data.found.values(), *scanner.in_summary.found.values())
        return [channel for channel in found if channel]

    def read(self, route: Router, log: LossLog) -> Reading:
        """Deliver every sound message, and tell `log` of the others where they would have come."""
        with self.path.open("rb") as file:
            yield from _Scanner(file, self._summary, route, log).scan()
