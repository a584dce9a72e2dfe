"""Preparing an uploaded picture: scaling it to a screen's size, and removing its metadata."""

import io
import struct
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image, ImageSequence, PngImagePlugin

from ..errors import PolyarmError

KINDS = ("PNG", "JPEG", "WEBP", "GIF")
MAX_PIXELS = 25_000_000
MAX_ANIMATED_PIXELS = 100_000_000
"""The limit for all frames of an animation together."""
LONGEST_SIDE = 1024
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""The turn that each value of EXIF's orientation asks for."""
NOTES = {"exif", "xmp", "comment"}


def read_picture(name: str, content: bytes) -> tuple[str, bytes]:
    """Return a picture's media type and its content, scaled down and without metadata.

    A picture that is small enough and has no metadata stays byte for byte.
    """
    try:
        with Image.open(io.BytesIO(content), formats=KINDS) as picture:
            kind = picture.format if picture.format in KINDS else "JPEG"  # phones write a variant of it
            frames = 1 if kind == "JPEG" else getattr(picture, "n_frames", 1)
            pixels, is_large = picture.width * picture.height, max(picture.size) > LONGEST_SIDE
            if pixels > MAX_PIXELS:
                raise Image.DecompressionBombError
            if frames > 1 and (is_large or pixels * frames > MAX_ANIMATED_PIXELS):
                raise PolyarmError(
                    f"{name} is an animation, which Polyarm does not scale; make it at most {LONGEST_SIDE:,} "
                    f"pixels a side, and {MAX_ANIMATED_PIXELS // 1_000_000} megapixels in all its frames."
                )
            picture.draft(None, (2 * LONGEST_SIDE, 2 * LONGEST_SIDE))
            picture.load()
            if is_large or _has_notes(picture, content):
                rewrite = _animation if frames > 1 else _still
                # A WebP names its coding in the heading of its picture data.
                kind, content = rewrite(picture, kind, is_lossless=kind != "WEBP" or b"VP8L" in content)
            else:
                picture.seek(frames - 1)
                picture.load()
    except Image.DecompressionBombError:
        raise PolyarmError(
            f"{name} has more than {MAX_PIXELS // 1_000_000} megapixels; make it smaller."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, struct.error):
        raise PolyarmError(f"{name} is not a whole PNG, JPEG, WebP or GIF picture; save it as one.") from None
    return f"image/{kind.lower()}", content


def _has_notes(picture: Image.Image, content: bytes) -> bool:
    """Return whether the picture has metadata that could name a place or a person, such as EXIF."""
    segments = {marker for marker, _ in getattr(picture, "applist", ())} - {"APP0", "APP2", "APP14"}
    has_text = picture.format == "PNG" and getattr(picture, "text", None)
    return bool(NOTES & picture.info.keys() or segments or has_text or b"XMP DataXMP" in content)


def _still(picture: Image.Image, kind: str, is_lossless: bool) -> tuple[str, bytes]:
    kind = "PNG" if kind == "GIF" else kind  # scaling blends colours, of which a GIF has too few
    options = _colours(picture) | {
        "quality": 95 if kind == "JPEG" else 85,
        "subsampling": 0,
        "lossless": is_lossless,
    }
    turn = None
    with suppress(Exception):  # Pillow fails on odd EXIF in many ways, and browsers then ignore it
        turn = TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    if picture.mode in ("1", "P") or "transparency" in picture.info:
        picture = picture.convert("RGBA")  # else Pillow would scale by leaving out pixels
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS, reducing_gap=None)
    plain = picture.copy() if turn is None else picture.transpose(turn)
    plain.info = {}
    plain.save(content := io.BytesIO(), kind, **options)
    return kind, content.getvalue()


def _animation(picture: Image.Image, kind: str, is_lossless: bool) -> tuple[str, bytes]:
    options = _colours(picture) | {"quality": 85, "lossless": is_lossless}
    if "loop" in picture.info:
        options["loop"] = picture.info["loop"]
    frames, durations = [], []
    for frame in ImageSequence.Iterator(picture):
        frames.append(frame.convert("RGBA"))
        durations.append(frame.info.get("duration", 0))
        frames[-1].info = {}
    options["disposal"] = 2 if kind == "GIF" else 0  # each frame is whole, and replaces the one before
    frames[0].save(
        content := io.BytesIO(), kind, append_images=frames[1:], save_all=True, duration=durations, **options
    )
    return kind, content.getvalue()


def _colours(picture: Image.Image) -> dict[str, Any]:
    """Return the options that keep a picture's colour profile and gamma when it is saved again."""
    chunks, info = PngImagePlugin.PngInfo(), picture.info
    for chunk, key in (b"gAMA", "gamma"), (b"cHRM", "chromaticity"):
        if key in info:
            values = info[key] if isinstance(info[key], tuple) else [info[key]]
            chunks.add(chunk, b"".join(struct.pack(">I", round(100_000 * value)) for value in values))
    if "srgb" in info:
        chunks.add(b"sRGB", bytes([info["srgb"]]))
    return {"pnginfo": chunks, "icc_profile": info.get("icc_profile")}
