"""Notices that an H.264 stream has lost a reference frame. FFmpeg puts a copy of the one before in its place, unsaid.

Field names and their order are those of ITU-T H.264, sections 7.3.2.1.1 and 7.3.3.
"""

import re

_UNIT = re.compile(b"\x00\x00\x01")
_SLICE, _IDR_SLICE, _PARAMETERS = 1, 5, 7
_HIGH_PROFILES = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}


class References:
    """Each picture's `frame_num` is that of the last reference picture, or one more."""

    def __init__(self, extradata: bytes | None) -> None:
        self._number_bits = 0  # 0 while it is not known, or the stream may skip numbers
        self._last: int | None = None
        self.are_whole(extradata or b"")

    def are_whole(self, packet: bytes) -> bool:
        """Call with every packet in turn. True also where it cannot tell."""
        try:
            for unit in _UNIT.finditer(packet):
                bits = _Bits(packet[unit.end() : unit.end() + 600])
                is_reference, kind = bool(bits.read(3)), bits.read(5)
                if kind == _PARAMETERS:
                    self._number_bits = _number_bits(bits)
                elif kind in (_SLICE, _IDR_SLICE) and self._number_bits:
                    bits.skip_numbers(3)  # first_mb_in_slice, slice_type, pic_parameter_set_id
                    return self._follows(bits.read(self._number_bits), is_reference, kind == _IDR_SLICE)
        except ValueError:
            self._last = None
        return True

    def _follows(self, number: int, is_reference: bool, is_idr: bool) -> bool:
        last, self._last = self._last, number if is_reference else number - 1
        return is_idr or last is None or (number - last) % 2**self._number_bits <= 1


class _Bits:
    def __init__(self, data: bytes) -> None:
        data = data.replace(b"\x00\x00\x03", b"\x00\x00")
        self._value, self._left = int.from_bytes(data), 8 * len(data)

    def read(self, count: int) -> int:
        """Raises ValueError past the end."""
        self._left -= count
        return self._value >> self._left & (1 << count) - 1

    def number(self) -> int:
        """An unsigned Exp-Golomb code."""
        zeros = 0
        while not self.read(1):
            zeros += 1
        return (1 << zeros) - 1 + self.read(zeros)

    def skip_numbers(self, count: int) -> None:
        for _ in range(count):
            self.number()


def _number_bits(bits: _Bits) -> int:
    profile = bits.read(24) >> 16
    bits.number()  # seq_parameter_set_id
    if profile in _HIGH_PROFILES:
        if bits.number() == 3:  # 4:4:4, which cameras do not send, has other slice headers
            return 0
        bits.skip_numbers(2)  # bit depths
        if bits.read(2) & 1:
            for size in (16,) * 6 + (64,) * 2:
                _skip_scaling_list(bits, size * bits.read(1))
    width, order_type = bits.number() + 4, bits.number()
    if order_type == 0:
        bits.number()
    elif order_type == 1:
        bits.read(1)
        bits.skip_numbers(2)
        bits.skip_numbers(bits.number())
    bits.number()  # max_num_ref_frames
    return 0 if bits.read(1) or width > 16 else width  # gaps_in_frame_num_value_allowed_flag


def _skip_scaling_list(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.number()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return
