/* What clrig's drop-in libOpenCL exports beside the OpenCL functions. Both may be called from any thread. */
#ifndef CLRIG_DROP_IN_H
#define CLRIG_DROP_IN_H

#ifdef __cplusplus
extern "C" {
#endif

/* 1 if a driver was found and has a platform, else 0. */
int clrigIsOpenCLAvailable(void);

/* Each library that was tried and why it failed, or NULL if one was loaded. The text is never freed. */
const char *clrigLoadError(void);

#ifdef __cplusplus
}
#endif

#endif
