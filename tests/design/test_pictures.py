"""A stimulus is kept as it looks, or refused."""

import io
import unicodedata

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin

from polyarm.design.assets import among, in_folder, read_asset
from polyarm.errors import PolyarmError
from tests.support.pictures import pdf, picture

PLACE = b"<x:xmpmeta><exif:GPSLatitude>51,30N</exif:GPSLatitude></x:xmpmeta>"


def saved(image, kind, **options):
    image.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def kept(content):
    asset = read_asset("a.png", content)
    assert read_asset("a.png", asset.content) == asset  # as an export's files are read again
    return Image.open(io.BytesIO(asset.content))


@pytest.mark.parametrize(
    ("mode", "kind"), [("P", "PNG"), ("1", "PNG"), ("P", "GIF"), ("L", "JPEG"), ("RGB", "WEBP")]
)
def test_scaling_keeps_each_of_thirty_thin_lines(mode, kind):
    pixels = np.full((60, 3072), 255, np.uint8)
    pixels[:, 50:3050:100] = 0
    row = np.asarray(kept(saved(Image.fromarray(pixels).convert(mode), kind)).convert("L"))[10]
    assert (len(row), np.count_nonzero(np.diff((row < 225).astype(int)) == 1)) == (1024, 30)


def test_scaling_keeps_transparency_and_sixteen_bit_greys():
    assert kept(saved(Image.new("P", (2048, 8)), "PNG", transparency=0)).getpixel((5, 1))[3] == 0
    assert kept(saved(Image.new("I;16", (2048, 8), 30_000), "PNG")).getpixel((5, 1)) == 30_000


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_colour_profile_survives_scaling(kind):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert kept(picture(size=(2048, 8), kind=kind, icc_profile=profile)).info["icc_profile"] == profile


def test_gamma_survives_scaling():
    (chunks := PngImagePlugin.PngInfo()).add(b"gAMA", (100_000).to_bytes(4))
    assert kept(picture(size=(2048, 8), pnginfo=chunks)).info["gamma"] == 1


def animation(kind, size, **options):
    first, *others = (Image.new("RGB", size, colour) for colour in ("red", "blue", "lime"))
    return saved(
        first, kind, save_all=True, append_images=others, duration=[100, 200, 300], lossless=True, **options
    )


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_animation_keeps_its_frames_or_is_refused(kind):
    with pytest.raises(PolyarmError, match="is an animation"):
        read_asset("a.gif", animation(kind, (2048, 8)))
    (notes := Image.Exif())[0x013B] = "The photographer"
    image = kept(animation(kind, (8, 8), comment="The photographer", exif=notes))
    frames = [
        (each.convert("RGB").getpixel((1, 1)), each.info["duration"])
        for each in ImageSequence.Iterator(image)
    ]
    assert frames == [((255, 0, 0), 100), ((0, 0, 255), 200), ((0, 255, 0), 300)]
    assert not {"comment", "exif"} & image.info.keys()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_place_in_xmp_is_removed(kind):
    (chunks := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", PLACE.decode())
    content = picture(kind=kind, xmp=PLACE, pnginfo=chunks)
    assert b"GPSLatitude" in content and b"GPSLatitude" not in read_asset("a.png", content).content


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize(
    "exif",
    [
        b"Exif\0\0not TIFF at all",
        b"Exif\0\0II*\0",
        # A turn, beside a resolution that is text and a place that is text too.
        b"Exif\0\0II*\0\x08\0\0\0\x03\0\x12\x01\x03\0\x01\0\0\0\x03\0\0\0"
        b"\x1a\x01\x02\0\x03\0\0\0ab\0\0\x25\x88\x02\0\x02\0\0\0x\0\0\0\0\0\0\0",
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_odd_exif_is_dropped(kind, exif):
    image = kept(picture(kind=kind, exif=exif))
    assert image.size == (40, 30) and "exif" not in image.info


def test_half_a_pdf_is_refused():
    with pytest.raises(PolyarmError, match="cut off"):
        read_asset("sheet.pdf", pdf("text " * 1000)[:2500])


@pytest.mark.parametrize("name", ["बिल्ली.png", "น้ำ.png", "café.png", "می\u200cروم.png"])
def test_file_is_found_by_its_name_in_any_script_and_however_it_is_composed(name, tmp_path):
    on_disk = unicodedata.normalize("NFD", name)
    (tmp_path / on_disk).write_bytes(picture())
    asset = read_asset(on_disk, picture())
    assert in_folder(tmp_path)(name) == among({on_disk: asset})(name) == asset


@pytest.mark.parametrize("is_lossless", [True, False])
def test_webp_keeps_its_coding_and_does_not_grow(is_lossless):
    noise = np.random.default_rng(0).integers(0, 256, (150, 150, 3), dtype=np.uint8)
    content = saved(Image.fromarray(noise).resize((1200, 1200)), "WEBP", lossless=is_lossless, method=0)
    stored = read_asset("a.webp", content).content
    assert (b"VP8L" in stored[:40]) == is_lossless and len(stored) < 1.2 * len(content)
