"""Makes the bytes of image files from rows of texels, top row first."""

import struct
import zlib

# The first column and row of each pass of an interlaced PNG, and its steps across and down.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _png_row(texels, depth):
    bits = "".join(f"{level:0{depth}b}" for texel in texels for level in texel)
    bits += "0" * (-len(bits) % 8)
    return b"\0" + int(bits, 2).to_bytes(len(bits) // 8, "big")


def png(rows, depth=8, interlaced=False, palette=b"", transparency=b"", size=None):
    """A texel is a tuple of one to four levels. `size` is what the header claims."""
    colour_type = 3 if palette else {1: 0, 2: 4, 3: 2, 4: 6}[len(rows[0][0])]
    header = struct.pack(">IIBBBBB", *(size or (len(rows[0]), len(rows))), depth, colour_type, 0, 0, interlaced)
    data = b"".join(_png_row(row[x::across], depth) for x, y, across, down in (ADAM7 if interlaced else [(0, 0, 1, 1)])
                    for row in rows[y::down] if row[x::across])
    chunks = [(b"IHDR", header), (b"PLTE", palette), (b"tRNS", transparency), (b"IDAT", zlib.compress(data))]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks if chunk[1]) + png_chunk(b"IEND", b"")


def _hdr_packed_row(row):
    packed = struct.pack(">BBH", 2, 2, len(row))
    for channel in map(bytes, zip(*row)):
        for start in range(0, len(row), 127):
            part = channel[start:start + 127]
            packed += bytes([128 + len(part), part[0]]) if len(set(part)) == 1 else bytes([len(part)]) + part
    return packed


def hdr(rows, packed=True, axes=None):
    """A texel is (r, g, b, e), which stands for (r, g, b) * 2^(e - 136)."""
    header = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n{axes or f'-Y {len(rows)} +X {len(rows[0])}'}\n"
    return header.encode() + b"".join(_hdr_packed_row(row) if packed else b"".join(map(bytes, row)) for row in rows)


def _jpeg_segment(marker, body):
    return struct.pack(">BBH", 0xff, marker, len(body) + 2) + body


def grey_jpeg(levels):
    """A row of flat 8 x 8 blocks, with a restart marker between them. Each level is 192 or more."""
    def table(kind, symbol):
        return _jpeg_segment(0xc4, bytes([kind, 1] + [0] * 15 + [symbol]))

    # A block is the code 0, seven bits of its value, the code 0 that ends it, and padding.
    blocks = [bytes([level - 128, 0x7f]) for level in levels]
    data = blocks[0] + b"".join(bytes([0xff, 0xd0 + i % 8]) + block for i, block in enumerate(blocks[1:]))
    return (b"\xff\xd8" + _jpeg_segment(0xdb, bytes([0] + [8] * 64))
            + _jpeg_segment(0xc0, struct.pack(">BHH4B", 8, 8, 8 * len(levels), 1, 1, 0x11, 0))
            + table(0, 7) + table(0x10, 0) + _jpeg_segment(0xdd, b"\0\1")
            + _jpeg_segment(0xda, bytes([1, 1, 0, 0, 63, 0])) + data + b"\xff\xd9")


def with_orientation(jpeg, value, order):
    """Adds an EXIF orientation, in the byte order "<" or ">"."""
    tiff = {"<": b"II", ">": b"MM"}[order] + struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, value, 0, 0)
    return jpeg[:2] + _jpeg_segment(0xe1, b"Exif\0\0" + tiff) + jpeg[2:]
