/* The ways to decide, for mgm_load. Part of tinymgm (MIT licence).
 *
 * A way called NAME is a header, mgm_NAME.h, with three functions:
 *
 *   void mgm_NAME_decide(state, motion)         The scorer has just added a tick to mgm_total(state). To decide, set
 *                                               state->decided, label, event, confidence and mgm_scores(state).
 *   void mgm_NAME_finish(state)                 Decides on all the ticks since the reset, without an event.
 *   bool mgm_NAME_fits(model, size, words)      Whether the way can safely run with `size` bytes of settings in section
 *                                               MGM_WAY, and `words` words at mgm_way_memory(state).
 */
#ifndef MGM_WAYS_H
#define MGM_WAYS_H

#include "mgm_bursts.h"
#include "mgm_spotting.h"
#include "mgm_windows.h"

/* Each way's number in a model's bytes, and its name. */
#define MGM_EACH_WAY(X) X(0, windows) X(1, bursts) X(MGM_SPOTTING_WAY, spotting)

#endif
