"""A DVI receiver, by the DVI 1.0 specification. It shares no code with the product."""

import numpy as np

CONTROLS = {"0010101011": 0, "1101010100": 1, "0010101010": 2, "1101010101": 3}
"""Each control character's bits in the order sent, and its C1 and C0."""


def characters(pins):
    """As lane × character × bit. A character begins where the clock lane rises."""
    bits = np.unpackbits(pins[:, None], axis=1, bitorder="little").reshape(-1, 4, 2)
    lanes = bits.transpose(1, 0, 2).reshape(4, -1)[:, 200:]  # by when the link has started
    rises = np.flatnonzero(np.diff(lanes[3].astype(int)) == 1) + 1
    assert (np.diff(rises) == 10).all()
    return lanes[:3, rises[0] : rises[-1]].reshape(3, -1, 10)


def decode_lane(bits):
    """Each character's control value, or −1; and its byte."""
    control = np.full(len(bits), -1)
    for pattern, value in CONTROLS.items():
        control[(bits == [*map(int, pattern)]).all(axis=1)] = value
    plain = bits[:, :8] ^ bits[:, 9:]
    plain[:, 1:] = plain[:, 1:] ^ plain[:, :-1] ^ 1 - bits[:, 8:9]
    # Within each line, the ones and the zeros must stay in balance.
    balance = np.cumsum(np.where(control < 0, 2 * bits.sum(axis=1).astype(int) - 10, 0))
    at_last_control = balance[np.maximum.accumulate(np.where(control < 0, 0, np.arange(len(bits))))]
    assert np.abs(balance - at_last_control).max() <= 10
    return control, np.packbits(plain, axis=1, bitorder="little")[:, 0]


def periods(is_shown, sync):
    """Shown, front porch, sync and back porch, around the first whole stretch that is shown."""

    def edges(signal, direction):
        return np.flatnonzero(np.diff(signal.astype(int)) == direction) + 1

    start = edges(is_shown, 1)[0]
    end, sync_start = (next(e for e in edges(s, -1) if e > start) for s in (is_shown, sync))
    sync_before, sync_end = (max(e for e in edges(sync, d) if e < start) for d in (-1, 1))
    return end - start, sync_start - end, sync_end - sync_before, start - sync_end


def decode_dvi(pins):
    """The first whole picture, and its timing. `pins` is from `CameraChip.record_dvi`."""
    (control, blue), (green_control, green), (red_control, red) = map(decode_lane, characters(pins))
    is_shown = control < 0
    assert np.array_equal(green_control, -1 * is_shown)
    assert np.array_equal(red_control, -1 * is_shown)
    hsync, vsync = (np.where(is_shown, 1, control >> bit & 1) for bit in (0, 1))
    line_starts = np.flatnonzero(np.diff(hsync) == -1) + 1
    has_picture = np.add.reduceat(is_shown, line_starts) > 0
    timing = {"across": periods(is_shown, hsync), "down": periods(has_picture, vsync[line_starts])}
    timing["syncs"] = "negative" if min(hsync[~is_shown].mean(), vsync.mean()) > 0.5 else "positive"
    width, height = timing["across"][0], timing["down"][0]
    pixels = np.stack([red, green, blue], axis=1)[is_shown][: width * height]
    return pixels.reshape(height, width, 3), timing
