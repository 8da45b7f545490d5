"""A tiny file of each kind that is read, by another program's writer wherever there is one."""

import bz2
import gzip
import struct
from pathlib import Path

import mrcfile
import nibabel
import nrrd
import numpy as np
import SimpleITK
import tifffile
from PIL import Image

# All arrays here have the axes t, z, y, x and channel.
SERIES = np.random.default_rng(5).integers(0, 30000, (2, 3, 4, 5, 2)).astype("u2")
FRAMES = SERIES[..., :1]
VOLUME = FRAMES[:1]
PICTURE = VOLUME[:, :1]
BYTES = (VOLUME >> 7).astype("u1")
COLOUR = np.moveaxis(BYTES, 1, -1).reshape(1, 1, 4, 5, 3)
BITS = BYTES[:, :1] > 100

FEI_TEXT = (
    "[EScan]\r\nPixelWidth=9e-009\r\n\r\n[Scan]\r\nPixelWidth=5e-009\r\nPixelHeight=6.5e-009\r\n"
    "\r\n[IScan]\r\nPixelWidth=7e-009\r\n"
)
ZEISS_TEXT = (
    "0\r\n0\r\n0\r\n1.250000e-007\r\n2\r\nAP_PIXEL_SIZE\r\nPixel Size = 125.0 nm\r\n"
    "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 2.000 µm\r\n"
)
SKYSCAN_LOG = (
    "[Acquisition]\r\nImage Pixel Size (um)=   3.50\r\n[Reconstruction]\r\n"
    "Section to Section Step=2\r\nResult Image Width (pixels)=64\r\nPixel Size (um)=7.00082\r\n"
)


def make_exif(orientation, byte_order="<"):
    exif = Image.Exif()
    exif.endian = byte_order
    exif.update({271: "camera", 274: orientation})
    return exif


def tiffs(add):
    def tiff(name, array, stored=None, **keywords):
        keywords.setdefault("photometric", "rgb" if array.shape[-1] == 3 else "minisblack")
        keywords.setdefault("metadata", None)
        tifffile.imwrite(
            add(name, array), array.squeeze() if stored is None else stored, **keywords
        )

    for codec in ["none", "lzw", "zlib", "packbits", "zstd", "lzma", "lerc"]:
        tiff(f"{codec}.tif", VOLUME, compression=None if codec == "none" else codec)
    tiff("big.tif", VOLUME, bigtiff=True, byteorder=">", rowsperstrip=3)
    tiff("tiled.tif", VOLUME, tile=(16, 16), compression="zlib", predictor=True)
    tiff("float.tif", VOLUME.astype("f4"), compression="zlib", predictor=True)
    tiff("half.tif", BYTES.astype("f4"), BYTES.squeeze().astype("f2"))
    tiff("twelve.tif", VOLUME >> 4, bitspersample=12)
    tiff("bits.tif", BITS.astype("u1"), BITS.squeeze())
    tiff("boolean.tif", BITS.astype("u1"), BITS.squeeze(), photometric=None)
    tiff("fei.tif", PICTURE, extratags=[(34682, "s", 0, FEI_TEXT, True)])
    tiff("zeiss.tif", PICTURE, extratags=[(34118, "s", 0, ZEISS_TEXT.encode("latin-1"), True)])
    tiff("white.tif", 65535 - VOLUME, VOLUME.squeeze(), photometric="miniswhite")
    tiff("rgb.tif", COLOUR)
    tiff("rgba.tif", COLOUR, np.dstack([COLOUR[0, 0], BYTES[0, 0]]), extrasamples=["unassalpha"])
    tiff("planar.tif", COLOUR, BYTES.squeeze(), planarconfig="separate")
    tiff("webp.tif", COLOUR, compression="webp", compressionargs={"lossless": True})
    shades = np.arange(256, dtype="u2") * 257
    palette = {"photometric": "palette", "colormap": np.stack([shades[::-1]] * 3)}
    tiff("palette.tif", 255 - BYTES, BYTES.squeeze(), **palette)
    tzcyx = np.moveaxis(SERIES, -1, 2)
    imagej = {"axes": "TZCYX", "spacing": 2, "unit": "um", "finterval": 0.5, "xorigin": 3}
    tiff("imagej.tif", SERIES, tzcyx, imagej=True, resolution=(2, 4), metadata=imagej)
    tiff("imagej_block.tif", SERIES, tzcyx, imagej=True, truncate=True, metadata=imagej)
    line = {"axes": "ZYX", "cf": 0, "c0": -32768, "c1": 1}
    tiff(
        "imagej_signed.tif",
        VOLUME - np.float32(32768),
        VOLUME.squeeze(),
        imagej=True,
        metadata=line,
    )
    tiff("shaped.tif", SERIES, tzcyx, metadata={"axes": "TZCYX"})
    for axes in ["TZCYX", "CZTYX", "ZCTYX"]:
        stored = SERIES.transpose(["TZYXC".index(letter) for letter in axes])
        plane = {"PositionX": [1.0] * 12, "PositionXUnit": ["mm"] * 12}
        ome = {"axes": axes, "PhysicalSizeX": 0.5, "TimeIncrement": 2, "Plane": plane}
        tiff(f"{axes}.ome.tif", SERIES, stored, metadata=ome)
    with tifffile.TiffWriter(add("thumbnail.tif", VOLUME)) as writer:
        for page in VOLUME.squeeze():
            writer.write(page, metadata=None)
            writer.write(page[::2, ::2], subfiletype=1, metadata=None)
    fax = add("fax.tif", BITS.astype("u1"))
    Image.fromarray(BITS.squeeze()).save(fax, compression="group4")
    Image.fromarray(COLOUR[0, 0]).convert("CMYK").save(add("cmyk.tif", COLOUR))


def ome_in_files(add):
    """Each file holds a time point, and only points to the description."""
    schema = 'xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"'
    sizes = 'SizeX="5" SizeY="4" SizeZ="3" SizeC="1" SizeT="2" DimensionOrder="XYZCT"'
    runs = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="3">'
        f'<UUID FileName="part{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in range(2)
    )
    bodies = [
        f'<Image><Pixels Type="uint16" {sizes}>{runs}</Pixels></Image>',
        '<BinaryOnly MetadataFile="part0.ome.tif"/>',
    ]
    add("parts.companion.ome", FRAMES).write_text(f"<OME {schema}>{bodies[0]}</OME>")
    for t, body in enumerate(bodies):
        xml = f'<?xml version="1.0"?><OME {schema} UUID="urn:uuid:{t}">{body}</OME>'
        path = add(f"part{t}.ome.tif", FRAMES)
        tifffile.imwrite(
            path, FRAMES[t, ..., 0], photometric="minisblack", description=xml, metadata=None
        )


def niftis(add):
    affine = np.array([[0, -2, 0, 5], [1, 0, 0, 6], [0, 0, 3, 7], [0, 0, 0, 1]])
    for name, kind, array in [
        ("one.nii", nibabel.Nifti1Image, VOLUME),
        ("two.nii", nibabel.Nifti2Image, VOLUME),
        ("frames.nii.gz", nibabel.Nifti1Image, FRAMES),
        ("channels.nii", nibabel.Nifti1Image, SERIES),
        ("nan.nii", nibabel.Nifti1Image, np.where(VOLUME > 9000, VOLUME, np.nan)),
        ("pair.hdr", nibabel.Nifti1Pair, VOLUME),
        ("packed.hdr.gz", nibabel.Nifti2Pair, VOLUME),
        ("analyze.hdr", nibabel.AnalyzeImage, VOLUME.astype("i2")),
    ]:
        kind(array.transpose(3, 2, 1, 0, 4), affine).to_filename(add(name, array))
    header = nibabel.Nifti1Header(endianness=">")
    scaled = nibabel.Nifti1Image(VOLUME.squeeze().T, affine, header, dtype="u2")
    scaled.header.set_slope_inter(0.5, -1024)
    scaled.set_sform(None, 0)
    scaled.set_qform(affine, 1)
    scaled.to_filename(add("scaled.nii", VOLUME * 0.5 - 1024))


def nrrds(add):
    def write(name, array, stored, **header):
        nrrd.write(str(add(name, array)), stored, header, index_order="C")

    space = {"space": "RAS", "space directions": np.diag([1, 2, 3]), "space origin": [1, 2, 3]}
    for encoding in ["raw", "gzip", "bzip2", "ascii"]:
        write(f"{encoding}.nrrd", VOLUME, VOLUME.squeeze(), encoding=encoding, **space)
    write("detached.nhdr", VOLUME, VOLUME.squeeze().astype(">u2"), encoding="raw")
    kinds = ["vector", "space", "space", "space", "time"]
    write("series.nrrd", SERIES, SERIES, kinds=kinds, spacings=[np.nan, 1, 2, 3, 4])
    lead = "NRRD0004\r\n# a note\r\ntype: unsigned short\r\ndimension: 3\r\nsizes: 5 4 3\r\n"
    lead += 'endian: little\r\nunits: "mm" "mm" "mm"\r\naxis mins: 1 2 3\r\nspacings: 1 1 -2\r\n'
    plain = VOLUME.tobytes()
    for name, fields, body in [
        ("hex", "encoding: hex", plain.hex("\n", 8).encode()),
        ("skips", "encoding: raw\r\nline skip: 1\r\nbyte skip: 2", b"line\n.." + plain),
        ("end", "encoding: raw\r\nbyte skip: -1", b"x" * 99 + plain),
        ("members", "encoding: gz", gzip.compress(plain[:7]) + gzip.compress(plain[7:])),
        ("streams", "encoding: bz2", bz2.compress(plain[:7]) + bz2.compress(plain[7:])),
    ]:
        add(f"{name}.nrrd", VOLUME).write_bytes(f"{lead}{fields}\r\n\r\n".encode() + body)


def metaimages(add):
    volume = SimpleITK.GetImageFromArray(VOLUME.squeeze())
    SimpleITK.WriteImage(volume, add("plain.mha", VOLUME))
    SimpleITK.WriteImage(volume, add("apart.mhd", VOLUME), useCompression=True)
    series = SimpleITK.JoinSeries([SimpleITK.GetImageFromArray(each, True) for each in SERIES])
    SimpleITK.WriteImage(series, add("series.mha", SERIES), useCompression=True)
    add("text.mha", PICTURE * 2.0 + 1).write_text(
        "NDims = 2\nDimSize = 5 4\nElementType = MET_USHORT\nBinaryData = False\n"
        "ElementToIntensityFunctionSlope = 2\nElementToIntensityFunctionOffset = 1\n"
        f"DistanceUnits = mm\nElementDataFile = LOCAL\n{' '.join(map(str, PICTURE.ravel()))}\n"
    )


def mrcs(add):
    for name, array, stored in [
        ("volume.mrc", VOLUME, VOLUME.squeeze()),
        ("swapped.mrc", VOLUME.astype("f4"), VOLUME.squeeze().astype(">f4")),
        ("half.mrc", BYTES.astype("f4"), BYTES.squeeze().astype("f2")),
        ("bytes.mrc.gz", BYTES.astype("i1"), BYTES.squeeze().astype("i1")),
        ("volumes.mrc", FRAMES, FRAMES.squeeze()),
        ("images.mrc", VOLUME.swapaxes(0, 1), VOLUME.squeeze()),
    ]:
        compression = "gzip" if name.endswith(".gz") else None
        with mrcfile.new(add(name, array), stored, compression) as file:
            file.set_extended_header(np.zeros(8, "u1"))
            if name == "images.mrc":
                file.set_image_stack()


def npys(add):
    for kind in ["u1", "i1", ">u2", "i2", "u4", ">i4", "u8", "i8", "f4", ">f8"]:
        array = (BYTES // 2).astype(kind.strip(">"))
        np.save(add(f"{kind.strip('>')}.npy", array), array.squeeze().astype(kind))
    np.save(add("fortran.npy", VOLUME), np.asfortranarray(VOLUME.squeeze()))
    np.save(add("half.npy", BYTES.astype("f4")), BYTES.squeeze().astype("f2"))
    np.save(add("bool.npy", BITS.astype("u1")), BITS.squeeze())
    with open(add("version3.npy", VOLUME), "wb") as file:
        np.lib.format.write_array(file, VOLUME.squeeze(), (3, 0))


def pictures(add):
    shown = BITS * np.uint8(255)
    for name, array in [("a.pgm", PICTURE), ("a.ppm", COLOUR), ("a.bmp", COLOUR), ("b.bmp", shown)]:
        Image.fromarray(array.squeeze()).save(add(name, array))
    for name in ["a.pbm", "bits.bmp"]:
        Image.fromarray(BITS.squeeze()).save(add(name, shown))
    Image.fromarray(COLOUR[0, 0]).quantize().save(add("palette.bmp", COLOUR))
    downward = add("downward.bmp", COLOUR[:, :, ::-1])
    content = downward.with_name("a.bmp").read_bytes()
    downward.write_bytes(content[:22] + struct.pack("<i", -4) + content[26:])
    numbers = " ".join(map(str, PICTURE.ravel()))
    add("text.pgm", PICTURE).write_text(f"P2\n# note\n5 4 65535\n{numbers}\n")
    add("text.pbm", shown).write_text("P1 5 4\n" + "".join("10"[int(b)] for b in BITS.ravel()))
    rows = b"".join(
        b"\0\3%b\0\1%c\1%c\0\0" % (bytes(r[:3]), *r[3:]) for r in BYTES[0, 0, ::-1, :, 0]
    )
    header = struct.pack("<2s3I3I2H6I", b"BM", 0, 0, 1078, 40, 5, 4, 1, 8, 1, 0, 0, 0, 256, 0)
    greys = np.arange(256, dtype="u1").repeat(4).tobytes()
    add("runs.bmp", BYTES[:, :1]).write_bytes(header + greys + rows + b"\0\1")


def write_specimens(folder):
    """Returns each path with the samples that it stands for."""
    expected = {}

    def add(name, array):
        expected[Path(folder, name)] = array
        return Path(folder, name)

    for write in (tiffs, ome_in_files, niftis, nrrds, metaimages, mrcs, npys, pictures):
        write(add)
    return expected
