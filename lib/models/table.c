#include "model.h"

static const seg_model_info *const models[] = {
    [SEG_MODEL_MORPH_CHAN_VESE] = &seg_morph_chan_vese,
    [SEG_MODEL_CHAN_VESE] = &seg_chan_vese,
    [SEG_MODEL_GEODESIC] = &seg_geodesic,
    [SEG_MODEL_THRESHOLD] = &seg_threshold,
};

const seg_model_info *seg_find_model(seg_model model) {
    return (size_t)model < sizeof models / sizeof(const seg_model_info *) ? models[model] : nullptr;
}

const char *seg_model_name(seg_model model) {
    const seg_model_info *info = seg_find_model(model);
    return info ? info->name : nullptr;
}

int32_t seg_model_revision(seg_model model) {
    const seg_model_info *info = seg_find_model(model);
    return info ? info->revision : 0;
}
