import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;

/** Prints the pixel width, height, depth and unit with which ImageJ opens each file. */
public class PrintCalibration {
    public static void main(String[] paths) {
        for (String path : paths) {
            ImagePlus image = new Opener().openImage(path);
            Calibration calibration = image.getCalibration();
            System.out.println(calibration.pixelWidth + "\t" + calibration.pixelHeight + "\t"
                    + calibration.pixelDepth + "\t" + calibration.getUnit());
        }
    }
}
