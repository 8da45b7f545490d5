"""Edits that make a specimen's header lie, each with what its refusal has to say."""

import gzip
import struct

import tifffile


def at(offset, layout, *values):
    def change(path):
        content = bytearray(path.read_bytes())
        struct.pack_into(layout, content, offset, *values)
        path.write_bytes(content)

    return change


def swap(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def unpacked(change):
    def change_inside(path):
        path.write_bytes(gzip.decompress(path.read_bytes()))
        change(path)
        path.write_bytes(gzip.compress(path.read_bytes()))

    return change_inside


def tags(**values):
    def change(path):
        with tifffile.TiffFile(path, mode="r+") as tiff:
            for page in tiff.pages:
                for name, value in values.items():
                    page.tags[name].overwrite(value)

    return change


def described(old, new):
    return lambda path: tifffile.tiffcomment(
        path, tifffile.tiffcomment(path).replace(old, new).encode()
    )


def looped(path):
    with tifffile.TiffFile(path) as tiff:
        change = at(tiff.pages.next_page_offset, "<I", tiff.pages[1].offset)
    change(path)


LIES = [
    ("one.nii", at(42, "<3h", 32000, 32000, 32000), "claims more pixels"),
    ("one.nii", at(42, "<h", 4), "more samples than its header says"),
    ("one.nii", at(42, "<h", -5), "a side of -5"),
    ("one.nii", at(70, "<h", 32), "COMPLEX64"),
    ("two.nii", at(24, "<q", 2**40), "outside 1 to 2^30"),
    ("frames.nii.gz", unpacked(at(42, "<3h", 1000, 1000, 1000)), "claims more pixels"),
    ("frames.nii.gz", unpacked(at(42, "<h", 6)), "claims more pixels"),
    ("frames.nii.gz", at(-8, "<I", 0), "damaged"),
    ("volume.mrc", at(0, "<3i", 2**20, 2**20, 2**20), "claims more pixels"),
    ("volume.mrc", at(12, "<i", 4), "mode 4"),
    ("volume.mrc", at(92, "<i", -8), "negative size"),
    ("u1.npy", swap("(3, 4, 5), }      ", "(9999, 9999, 9), }"), "claims more pixels"),
    ("f4.npy", swap("<f4", "<c8"), "no real number"),
    ("raw.nrrd", swap("sizes: 5 4 3", "sizes: 5000 4000 3000"), "claims more pixels"),
    ("raw.nrrd", swap("uint16", "uint8"), "more samples than its header says"),
    ("raw.nrrd", swap("endian", "#"), "lacks 'endian'"),
    ("raw.nrrd", swap("sizes: 5 4 3", "sizes: 5 4"), "'sizes'"),
    ("gzip.nrrd", swap("sizes: 5 4 3", "sizes: 5000 4000 30"), "claims more pixels"),
    ("bzip2.nrrd", swap("sizes: 5 4 3", "sizes: 50000 40000 3"), "claims more pixels"),
    ("bzip2.nrrd", swap("sizes: 5 4 3", "sizes: 5000 4000 3"), "claims more pixels"),
    ("ascii.nrrd", swap("uint16", "uint8"), "is no uint8 value"),
    ("detached.nhdr", swap("detached.raw", "../detached.raw"), "outside its own folder"),
    ("detached.nhdr", swap("detached.raw", "z%03d.raw 1 3 1"), "several files"),
    ("plain.mha", swap("DimSize = 5 4 3", "DimSize = 5000 4000 3000"), "claims more pixels"),
    ("plain.mha", swap("Spacing = 1 1 1", "Spacing = 0,5 0,5 1"), "'ElementSpacing'"),
    ("a.pgm", swap("5 4", "50000 40000"), "claims more pixels"),
    ("runs.bmp", at(18, "<2i", 30000, 30000), "claims more pixels"),
    ("bits.bmp", at(18, "<2i", 0, -(2**31)), "outside 1 to 2^30"),
    ("none.tif", tags(ImageWidth=60000, ImageLength=60000), "claims more pixels"),
    ("none.tif", tags(ImageWidth=4), "does not fit its size"),
    ("none.tif", tags(Compression=34712), "compression 34712"),
    ("none.tif", looped, "loop"),
    ("zlib.tif", tags(ImageWidth=60000, ImageLength=60000, RowsPerStrip=60000), "claims more"),
    ("zlib.tif", tags(ImageWidth=6), "damaged"),
    ("zlib.tif", tags(ImageWidth=4), "damaged"),
    ("lzw.tif", tags(ImageWidth=6), "damaged"),
    ("lzw.tif", tags(ImageWidth=4), "damaged"),
    ("lzw.tif", tags(ImageLength=3), "damaged"),
    ("zstd.tif", tags(ImageWidth=4), "damaged"),
    ("packbits.tif", tags(ImageWidth=4), "damaged"),
    ("tiled.tif", tags(TileWidth=32768, TileLength=32768), "larger than its pages"),
    ("imagej.tif", described("slices=3", "slices=4"), "calls for 16 pages"),
    ("imagej_block.tif", described("slices=3", "slices=99999999"), "claims more"),
    ("TZCYX.ome.tif", described('SizeZ="3"', 'SizeZ="4"'), "calls for 16 pages"),
    ("TZCYX.ome.tif", described('SizeZ="3"', 'SizeZ="9999999"'), "planes"),
    ("TZCYX.ome.tif", described("<OME ", "<!DOCTYPE a []><OME "), "OME-XML"),
]
