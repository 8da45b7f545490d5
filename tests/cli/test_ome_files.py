"""OME-TIFF data sets in several files, by the rules of the OME-TIFF specification."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from pictures import stack

VOLUME = stack(3)
COMPANION = "scan/scan.companion.ome"
MEMBERS = [f"scan/z{z}.ome.tif" for z in range(3)]


def make_uuid(index):
    return f"urn:uuid:00000000-0000-4000-8000-{index:012}"


def make_document(uuid, body):
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<?xml version="1.0"?><OME xmlns="{schema}" UUID="{uuid}">{body}</OME>'


def make_image(tiff_data, depth=3):
    sizes = f'SizeX="64" SizeY="64" SizeZ="{depth}" SizeC="1" SizeT="1"'
    spacing = 'PhysicalSizeX="0.5" PhysicalSizeY="0.5" PhysicalSizeZ="2"'
    pixels = f'DimensionOrder="XYZCT" Type="uint8" {sizes} {spacing}'
    return f"<Image><Pixels {pixels}>{tiff_data}</Pixels></Image>"


def make_tiff_data(z, uuid, name):
    attribute = f' FileName="{name}"' if name else ""
    return f'<TiffData FirstZ="{z}" IFD="0"><UUID{attribute}>\n {uuid}\n</UUID></TiffData>'


def save_pages(path, pages, description):
    tifffile.imwrite(path, pages, photometric="minisblack", description=description, metadata=None)


def save_data_set(layout, uuids=None, has_names=True):
    """`layout` says where the metadata is: "embedded" in each file, "master" or "companion"."""
    Path("scan").mkdir()
    uuids = uuids or [make_uuid(z) for z in range(3)]
    image = make_image(
        "".join(make_tiff_data(z, uuids[z], has_names and f"z{z}.ome.tif") for z in range(3))
    )
    master, master_uuid = MEMBERS[0], uuids[0]
    if layout == "companion":
        master, master_uuid = COMPANION, make_uuid(99)
        Path(master).write_text(make_document(master_uuid, image))
    pointer = f'<BinaryOnly MetadataFile="{Path(master).name}" UUID="{master_uuid}"/>'
    for path, plane, uuid in zip(MEMBERS, VOLUME, uuids, strict=True):
        body = image if layout == "embedded" or path == master else pointer
        save_pages(path, plane, make_document(uuid, body))


@pytest.fixture
def assert_whole_stack(cli, samples_of):
    def check(*paths):
        assert paths
        for path in paths:
            assert np.array_equal(samples_of(path).squeeze(), VOLUME), path
            assert cli.info(path)["spacing"] == [0.5, 0.5, 2], path

    return check


LAYOUTS = ["embedded", "master", "companion"]


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_file_gives_the_whole_stack(assert_whole_stack, layout, has_names):
    save_data_set(layout, has_names=has_names)
    assert_whole_stack("scan", *Path("scan").iterdir())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_renamed_files_are_found_by_uuid(assert_whole_stack, layout):
    save_data_set(layout)
    for path in list(Path("scan").iterdir()):
        path.rename(path.with_stem("renamed " + path.stem))
    assert_whole_stack("scan", *Path("scan").iterdir())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_uuid_takes_precedence_over_a_swapped_name(assert_whole_stack, layout):
    save_data_set(layout)
    first, second = map(Path, MEMBERS[:2])
    first_content = first.read_bytes()
    second.replace(first)
    second.write_bytes(first_content)
    assert_whole_stack(*Path("scan").iterdir())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_names_identify_files_that_share_a_uuid(assert_whole_stack, layout):
    save_data_set(layout, uuids=[make_uuid(7)] * 3)
    assert_whole_stack(*Path("scan").iterdir())


def test_companion_may_describe_plain_tiffs(cli, assert_whole_stack):
    save_data_set("companion")
    for path, plane in zip(MEMBERS, VOLUME, strict=True):
        save_pages(path, plane, None)
    assert_whole_stack(COMPANION)
    assert cli.report(COMPANION)["output"] == "scan/scan.segmented.ome.tif"
    assert "is read by this run" in cli(COMPANION, "-o", MEMBERS[2], "--force", status=2).stderr


def test_member_of_another_data_set_is_rejected(cli):
    save_data_set("master")
    save_pages(MEMBERS[2], VOLUME[0], make_document(make_uuid(50), make_image("<TiffData/>", 1)))
    assert "z2.ome.tif belongs to another data set" in cli(MEMBERS[1], status=1).stderr


def test_missing_member_without_a_name_is_reported_by_uuid(cli):
    save_data_set("embedded", has_names=False)
    Path(MEMBERS[2]).unlink()
    assert make_uuid(2) in cli(MEMBERS[0], status=1).stderr


def test_missing_metadata_file_is_named(cli):
    save_data_set("companion")
    Path(COMPANION).unlink()
    assert "scan.companion.ome: cannot read" in cli(MEMBERS[1], status=1).stderr
    assert cli.info(MEMBERS[1], "--axes", "yx")["size"] == [64, 64, 1]


def test_member_selects_its_image_of_a_companion(cli, samples_of):
    save_data_set("companion")
    images = [make_image(make_tiff_data(0, make_uuid(z), f"z{z}.ome.tif"), 1) for z in range(3)]
    Path(COMPANION).write_text(make_document(make_uuid(99), "".join(images)))
    assert np.array_equal(samples_of(MEMBERS[1]).squeeze(), VOLUME[1])
    assert cli.info(MEMBERS[1])["spacing"][:2] == [0.5, 0.5]
    assert "3 separate images" in cli(COMPANION, status=1).stderr


@pytest.mark.parametrize(
    ("tiff_data", "page_order"),
    [
        ("<TiffData/>", [0, 1, 2, 0]),
        ('<TiffData IFD="2" PlaneCount="3"/>', [1, 1, 0, 1, 2]),
        ("".join(f'<TiffData IFD="{2 - z}" FirstZ="{z}"/>' for z in range(3)), [2, 1, 0]),
    ],
)
def test_tiff_data_selects_the_pages(assert_whole_stack, tiff_data, page_order):
    save_pages("a.ome.tif", VOLUME[page_order], make_document(make_uuid(0), make_image(tiff_data)))
    assert_whole_stack("a.ome.tif")


def test_concatenated_files_are_not_cut_to_the_first(cli):
    description = make_document(make_uuid(0), make_image("<TiffData/>", 1))
    with tifffile.TiffWriter("a.tif") as writer:
        for plane in VOLUME:
            writer.write(plane, description=description, metadata=None)
    assert "calls for 1 pages, and it has 3" in cli("a.tif", status=1).stderr
