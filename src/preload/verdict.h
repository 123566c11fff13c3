/* What became of an application's call. */
#ifndef KERNRANK_PRELOAD_VERDICT_H
#define KERNRANK_PRELOAD_VERDICT_H

enum verdict {
    VERDICT_SEEN, /* described, and nothing decided yet */
    VERDICT_REPLACED,

    /* Passed through. */
    VERDICT_DEVICE_SCALARS,
    VERDICT_NOT_RANKED,
    VERDICT_NO_GAIN,
    VERDICT_OTHER_SCALARS,
    VERDICT_PRECISION,
    VERDICT_OUT_OF_PLACE,
    VERDICT_BIAS_ALIGNMENT,
    VERDICT_OTHER_LIBRARY,
    VERDICT_OTHER_GPU,
    VERDICT_NO_CONTEXT,
    VERDICT_NO_SCRATCH,
    VERDICT_NOT_LAUNCHED,
    VERDICT_CHECKED,
    VERDICT_FAILED_CHECK,

    /* Passed through, and no problem describes it. */
    VERDICT_EMPTY,
    VERDICT_ODD_TYPES,
    VERDICT_ODD_LAYOUT,
    VERDICT_ODD_EPILOGUE,
    VERDICT_ODD_SCALARS,
    VERDICT_ODD_MODE,
    VERDICT_REFUSED,
    VERDICT_COUNT,
    FIRST_UNDESCRIBED = VERDICT_EMPTY
};

/* The reason, in words. */
const char *verdict_text(enum verdict verdict);

#endif
