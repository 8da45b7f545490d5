#include <segment/segment.h>
#include <stdio.h>

int main(void) {
    static uint16_t samples[64][64];
    static uint8_t bytes[64][64];
    for (int i = 0; i < 20 * 40; i++)
        samples[20 + i / 40][10 + i % 40] = 1000;
    const seg_image image = seg_image_dense(samples, SEG_UINT16, 64, 64, 1);
    const seg_image mask = seg_image_dense(bytes, SEG_UINT8, 64, 64, 1);
    seg_context *context;
    seg_context_create(NULL, &context);
    const seg_status status = seg_segment(context, &image, NULL, &mask);
    if (status == SEG_OK)
        printf("%lld pixels\n", (long long)seg_get_result(context)->foreground_voxels);
    else
        puts(seg_message(context));
    seg_context_destroy(context);
    return status != SEG_OK;
}
