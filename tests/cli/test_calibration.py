"""Pixel sizes from ImageJ, electron microscopes and SkyScan. ImageJ itself is the reference."""

import itertools
import subprocess
from pathlib import Path

import pytest
import SimpleITK
import tifffile

from pictures import disk, hash_of, save, stack
from specimens import FEI_TEXT, SKYSCAN_LOG, ZEISS_TEXT

IMAGEJ_JAR = "/usr/share/java/ij.jar"
MICROMETRES = {"nm": 1e-3, "um": 1, "µm": 1, "micron": 1, "mm": 1e3, "cm": 1e4, "inch": 25400}


def read_imagej_calibrations(paths):
    """The spacing and the unit of each file. The unit of an uncalibrated one is "pixel"."""
    program = Path(__file__).with_name("PrintCalibration.java")
    options = ["-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
    command = ["java", *options, "-cp", IMAGEJ_JAR, program, *map(Path.absolute, map(Path, paths))]
    output = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    rows = [line.split("\t") for line in output.splitlines()]
    return {
        path: ([float(length) for length in spacing], unit.strip() or "pixel")
        for path, (*spacing, unit) in zip(paths, rows, strict=True)
    }


def get_mask_path(source):
    return source.replace(".", ".segmented.", 1)


def convert_to_micrometres(spacing, unit):
    return [length * MICROMETRES[unit] for length in spacing]


def test_imagej_files_and_their_masks_have_imagejs_calibration(cli, subtests):
    sources = []
    units = ["um", "micron", "\\u00B5m", "nm", "cm"]
    for unit, resolution_unit in itertools.product(units, ["NONE", "INCH", "CENTIMETER"]):
        sources.append(f"{len(sources)}.tif")
        tifffile.imwrite(
            sources[-1],
            stack(5),
            imagej=True,
            resolution=(20000, 8000),
            resolutionunit=resolution_unit,
            metadata={"axes": "ZYX", "unit": unit, "spacing": 3},
        )
    cli(*sources)
    calibrations = read_imagej_calibrations([*sources, *map(get_mask_path, sources)])
    for source in sources:
        with subtests.test(source):
            expected = pytest.approx(convert_to_micrometres(*calibrations[source]))
            assert convert_to_micrometres(*calibrations[get_mask_path(source)]) == expected
            for path in (source, get_mask_path(source)):
                info = cli.info(path)
                assert convert_to_micrometres(info["spacing"], info["unit"]) == expected
            itk_source, itk_mask = map(SimpleITK.ReadImage, (source, get_mask_path(source)))
            assert itk_mask.GetSpacing() == pytest.approx(itk_source.GetSpacing())


def test_imagej_opens_a_plain_tiffs_mask_like_its_source(cli, subtests):
    sources = []
    for resolution, unit in itertools.product([20000, 5000, 1000, 300, 72], [0, 1, 2, 3]):
        sources.append(f"{resolution}_{unit}.tif")
        tags = {"x_resolution": resolution, "y_resolution": resolution / 2}
        save(sources[-1], disk(), **tags, **({"resolution_unit": unit} if unit else {}))
    sources.append("stack.tif")
    tifffile.imwrite("stack.tif", stack(5), resolution=(2e4, 2e4), resolutionunit="CENTIMETER")
    cli(*sources)
    calibrations = read_imagej_calibrations([*sources, *map(get_mask_path, sources)])
    for source in sources:
        with subtests.test(source):
            spacing, unit = calibrations[source]
            assert calibrations[get_mask_path(source)] == (pytest.approx(spacing), unit)
            assert cli.info(get_mask_path(source))["spacing"] is None


@pytest.mark.parametrize(
    ("tag", "text", "expected"),
    [
        (34682, FEI_TEXT, [5, 6.5]),
        (34680, FEI_TEXT, [5, 6.5]),
        (34682, "[EScan]\r\nPixelWidth=9e-009\r\n", None),
        (34682, "[Scan]\r\nPixelWidth=\r\n[IScan]\r\nPixelWidth=7e-009\r\n", None),
        (34118, ZEISS_TEXT, [2000, 2000]),
        (34118, ZEISS_TEXT.partition("AP_IMAGE")[0], [2000, 2000]),
        (34118, "AP_PIXEL_SIZE\r\nPixel Size = 558.2 pm\r\n", [0.5582, 0.5582]),
        (34118, "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 3 furlongs\r\n", None),
    ],
)
@pytest.mark.parametrize("tag_type", ["s", "B"])
def test_sem_pixel_size_reaches_the_mask(cli, tag, text, expected, tag_type):
    content = text.encode("latin-1")
    tifffile.imwrite("a.tif", disk(), extratags=[(tag, tag_type, len(content), content, True)])
    for path in ("a.tif", cli.report("a.tif")["output"]):
        info = cli.info(path)
        assert (info["spacing"] and info["spacing"][:2]) == expected
        assert info["unit"] == (expected and "nm")


def save_skyscan_slices(extension):
    for z, image in enumerate(stack()):
        save(f"scan/bone__rec{100 + 2 * z:08}.{extension}", image)


@pytest.mark.parametrize("projection", ["bone__rec_spr.bmp", "bone__rec_SPR.tif"])
@pytest.mark.parametrize("extension", ["bmp", "png", "tif"])
def test_skyscan_projection_is_no_slice(cli, extension, projection):
    save_skyscan_slices(extension)
    save(f"scan/{projection}", disk()[:20])
    assert cli.report("scan")["input_hash"] == hash_of(stack())


def test_slices_may_all_have_the_projections_suffix(cli):
    for z, image in enumerate(stack()):
        save(f"scan/{z}_spr.png", image)
    assert cli.report("scan")["input_hash"] == hash_of(stack())


def test_skyscan_log_gives_the_spacing(cli):
    save_skyscan_slices("bmp")
    Path("scan/bone__rec.log").write_text(SKYSCAN_LOG)
    info = cli.info("scan")
    assert (info["spacing"], info["unit"]) == ([7.00082, 7.00082, 14.00164], "um")
    Path("scan/bone__rec.log").write_text(SKYSCAN_LOG.replace("=64", "=128"))
    assert cli.info("scan")["spacing"] is None
