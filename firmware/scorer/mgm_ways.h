/* The ways to decide. Part of tinymgm (MIT licence).
 *
 * A way called NAME is a header, mgm_NAME.h, which mgm_check.h includes. It has three functions:
 *
 *   void mgm_NAME_decide(state, motion)         The scorer has just added a tick to mgm_total(state). To decide, set
 *                                               state->decided, label, event, confidence and mgm_scores(state).
 *   void mgm_NAME_finish(state)                 Decides on all the ticks since the reset, without an event.
 *   bool mgm_NAME_fits(model, size, words)      Whether the way can safely run with `size` bytes of settings in section
 *                                               MGM_WAY, and `words` words at mgm_way_memory(state).
 *
 * What it must remember goes in `state->way`, or, if that grows with the classes, in mgm_way_memory(state).
 */
#ifndef MGM_WAYS_H
#define MGM_WAYS_H

/* Each way's number in a model's bytes, its name, and whether each of its events counts as a repetition. */
#define MGM_EACH_WAY(X) X(0, windows, false) X(1, bursts, false) X(2, spotting, true)

#endif
