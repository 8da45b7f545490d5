#ifndef SEG_SAMPLE_TYPES_H
#define SEG_SAMPLE_TYPES_H

#define SEG_SAMPLE_TYPES(X)                                                                        \
    X(SEG_UINT8, uint8_t)                                                                          \
    X(SEG_INT8, int8_t)                                                                            \
    X(SEG_UINT16, uint16_t)                                                                        \
    X(SEG_INT16, int16_t)                                                                          \
    X(SEG_UINT32, uint32_t)                                                                        \
    X(SEG_INT32, int32_t)                                                                          \
    X(SEG_UINT64, uint64_t)                                                                        \
    X(SEG_INT64, int64_t)                                                                          \
    X(SEG_FLOAT32, float)                                                                          \
    X(SEG_FLOAT64, double)

#endif
